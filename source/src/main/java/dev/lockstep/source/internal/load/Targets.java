package dev.lockstep.source.internal.load;

import dev.lockstep.sink.Change;
import dev.lockstep.source.internal.transform.Mode;
import dev.lockstep.source.internal.transform.Replica;
import dev.lockstep.source.internal.transform.Shard;
import dev.lockstep.table.TableName;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The lake tables of one source table, and the controls that they get from its lifecycle. */
final class Targets {
  private final Context context;
  private final TableLifecycle table;

  /** By target, the serial with which its last abandon lands. */
  private final Map<TableName, Long> abandonedAt = new HashMap<>();

  /** With their histories. It has none while another table has one of them. */
  private List<TableName> all = List.of();

  /** See {@link StoredTable#replaced}. */
  private List<TableName> replaced = List.of();

  Targets(Context context, TableLifecycle table) {
    this.context = context;
    this.table = table;
  }

  List<TableName> all() {
    return all;
  }

  List<TableName> replaced() {
    return replaced;
  }

  void claim(List<TableName> own, Predicate<TableName> toReplace) {
    all = own;
    replaced = own.stream().filter(toReplace).toList();
  }

  /** The next load replaces the rows of all. */
  void replaceAll() {
    replaced = all;
  }

  List<Shard> shards() {
    return copies()
        .filter(Shard::isAlias)
        .map(alias -> context.merged.of(alias).shard(alias))
        .toList();
  }

  /** A table that other shards keep from taking a replica's key. */
  Optional<TableName> keyedOtherwise(Replica next) {
    return next.definitions().stream()
        .filter(lake -> Shard.isAlias(lake.name()) && context.merged.of(lake.name()).refuses(lake))
        .map(lake -> Shard.lakeTableOf(lake.name()))
        .findFirst();
  }

  /** A table with rows that the next load would join. */
  Optional<TableName> joined() {
    return copies()
        .filter(target -> !replaced.contains(target))
        .filter(
            target ->
                Shard.isAlias(target)
                    ? context.merged.of(target).shows(target)
                    : context.effects.describe(target).shown() != null)
        .map(Shard::lakeTableOf)
        .findFirst();
  }

  void hold(Replica next) {
    next.definitions()
        .forEach(
            lake ->
                context.journal.emit(
                    replaced.contains(lake.name())
                        ? Change.holdToReplace(lake)
                        : Change.holdToJoin(lake)));
  }

  void release(Replica replica) {
    replica.definitions().forEach(lake -> context.journal.emit(Change.release(lake)));
    replaceAll();
    context.written.addAll(all);
  }

  /** Histories keep what they have gathered. */
  void abandonCopies() {
    copies().forEach(this::abandon);
  }

  void abandon(TableName target) {
    context.journal.emit(Change.abandon(target));
    abandonedAt.put(target, context.journal.record(table));
  }

  /**
   * Whether a target's refusal in the last commit may be from before its last abandon. That of a
   * shard never is.
   */
  boolean mayHaveAbandoned(TableName target) {
    return !Shard.isAlias(target)
        && !context.journal.hasLanded(abandonedAt.getOrDefault(target, 0L));
  }

  /** Until that has landed, a new load would go on in the hold that is being discarded. */
  boolean isAbandoningAHistory() {
    return !abandonedAt.isEmpty()
        && table.mapping().histories().stream().anyMatch(this::mayHaveAbandoned);
  }

  /** Histories stay, and so do tables that keep deleted rows. */
  void drop() {
    if (table.mapping().mode() != Mode.SOFT_DELETE) {
      copies()
          .filter(context::hasWritten)
          .forEach(target -> context.journal.emit(Change.drop(target)));
    }
  }

  /** See {@link MergedTable#depart}. */
  void depart(Replica replica) {
    all.stream()
        .filter(Shard::isAlias)
        .forEach(alias -> context.merged.of(alias).depart(alias, replica));
  }

  /** The replica of a dropped table of this name, whose rows readers may still see. */
  @Nullable Replica departed() {
    return all.stream()
        .flatMap(target -> Stream.ofNullable(context.merged.departed(target)))
        .findFirst()
        .orElse(null);
  }

  void store(StoredTable stored, Instant rightAsOf, int percent) {
    String state = stored.encode();
    OutOfStep status =
        stored.phase() == Phase.LIVE
            ? null
            : new OutOfStep(
                stored.phase() == Phase.STOPPED,
                stored.reason(),
                percent,
                rightAsOf.toEpochMilli());
    named().forEach(target -> context.journal.store(target, status, state));
  }

  void forget() {
    named().forEach(context::forget);
  }

  /** What its status goes by. Without targets, its own name may be that of another table's. */
  private List<TableName> named() {
    return all.isEmpty()
        ? List.of(new TableName(table.name.database(), table.name.table() + " (source)"))
        : all;
  }

  private Stream<TableName> copies() {
    return table.mapping().targets().stream().filter(all::contains);
  }
}
