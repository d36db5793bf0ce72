package dev.lockstep.source.internal.load;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import dev.lockstep.sink.Change;
import dev.lockstep.sink.internal.wire.Detail;
import dev.lockstep.source.internal.load.StoredShards.Standing;
import dev.lockstep.source.internal.transform.Replica;
import dev.lockstep.source.internal.transform.Shard;
import dev.lockstep.source.internal.transform.ShardColumns;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.schema.StoredDefinition;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.flink.table.data.GenericRowData;
import org.jspecify.annotations.Nullable;

/**
 * Turns the changes of some shards, each of which acts as if it had a lake table of its own, into
 * those of the table that they share. That is out of step while any of them is, so the others'
 * changes wait in its hold.
 */
final class MergedTable {
  /**
   * The pipeline.
   *
   * @param address that of its source
   * @param written the lake tables in which it has shown rows
   */
  record Writer(Effects effects, String pipeline, String address, Set<TableName> written) {}

  private static final class Member {
    final TableName alias;
    String label;
    @Nullable TableDefinition own;
    Standing standing = Standing.IDLE;
    boolean shown;
    @Nullable OutOfStep status;
    @Nullable String state;
    @Nullable Replica departed;
    Shard.@Nullable Widening widening;

    Member(TableName alias) {
      this.alias = alias;
      label = source().toString();
    }

    TableName source() {
      return Shard.sourceOf(alias);
    }
  }

  private final TableName name;
  private final Effects effects;
  private final Writer writer;
  private final Map<TableName, Member> members = new LinkedHashMap<>();
  private @Nullable ShardColumns columns;
  private boolean bound;
  private boolean held;

  /** Whether no row of this attempt can be on its way, so that the buckets may grow. */
  private boolean quiet = true;

  private boolean redefined;
  private @Nullable List<StoredShards> neighbours;

  MergedTable(TableName name, Writer writer) {
    this.name = name;
    this.writer = writer;
    effects = writer.effects;
  }

  void restore(StoredShards stored) {
    columns = stored.columns();
    bound = stored.bound();
    for (StoredShards.Member each : stored.shards()) {
      Member member = member(Shard.alias(name, each.source()));
      member.label = each.label();
      member.own = each.own() == null ? null : each.own().toDefinition();
      member.standing = each.standing();
      member.shown = each.shown();
      member.status = each.status();
      member.state = each.state();
      member.departed = each.departed();
      held |= member.status != null;
    }
  }

  List<TableName> aliases() {
    return List.copyOf(members.keySet());
  }

  @Nullable TableDefinition definitionOf(TableName alias) {
    return member(alias).own;
  }

  boolean shows(TableName alias) {
    return member(alias).shown;
  }

  Shard shard(TableName alias) {
    ShardColumns shared = requireNonNull(columns);
    return new Shard(alias, member(alias).label, shared.lake(), shared.of(Shard.sourceOf(alias)));
  }

  /** Whether a shard with another key would have to replace rows of others. */
  boolean refuses(TableDefinition shard) {
    return columns != null
        && !columns.admits(shard)
        && (!neighbours().isEmpty()
            || members.values().stream().anyMatch(member -> member.standing == Standing.WRITING));
  }

  void addRow(Change change) {
    Member member = member(change.table().name());
    if (member.widening == null) {
      member.widening =
          new Shard.Widening(shard(member.alias), requireNonNull(member.own).rowType());
    }
    Shard.Widening widening = member.widening;
    GenericRowData row = widening.of((GenericRowData) change.rowData());
    quiet = false;
    effects.emit(
        change.detail() instanceof Detail.Omitted omitted
            ? Change.partialRow(
                widening.table,
                row,
                widening.of(BitSet.valueOf(omitted.positions())),
                omitted.mayBeGone())
            : Change.row(widening.table, row));
  }

  void store(TableName alias, @Nullable OutOfStep status, @Nullable String state) {
    member(alias).status = status;
    member(alias).state = state;
    if (state != null) {
      member(alias).departed = null;
    }
  }

  /**
   * A shard has left, with changes that mark its rows as deleted. While another keeps those in the
   * hold they can be abandoned, and it takes the replica to make them again.
   */
  void depart(TableName alias, Replica replica) {
    member(alias).departed = replica;
  }

  @Nullable Replica departed(TableName alias) {
    return member(alias).departed;
  }

  /**
   * Its last flush has landed, so if that left it in step, readers see all of its changes. Only now
   * may a table without shards be given up: its hold would be discarded with its state, and a new
   * hold binds columns by the last commit's names. Returns whether it has forgotten anything.
   */
  boolean forgetWhatHasLeft() {
    if (held) {
      return false;
    }
    boolean any =
        !hasShards() || members.values().stream().anyMatch(member -> member.departed != null);
    members.values().forEach(member -> member.departed = null);
    bound &= hasShards();
    return any;
  }

  void control(TableName alias, Change change) {
    Member member = member(alias);
    if (change.detail() instanceof Detail.Altered altered) {
      take(member, change.table(), altered.kept());
    } else if (change.kind() == Change.Kind.RELEASE) {
      member.shown = true;
    } else if (change.kind() == Change.Kind.ABANDON) {
      abandon(member);
    } else if (change.kind() == Change.Kind.DROP) {
      drop(member);
    } else if (change.kind() == Change.Kind.TRUNCATE) {
      effects.emit(Change.truncateShard(lake(), member.label));
    } else {
      hold(member, change.table(), change.kind() == Change.Kind.HOLD_TO_REPLACE);
    }
  }

  /** The sink has refused the table, and so has lost all shards' changes. */
  void startOver() {
    effects.emit(Change.abandon(name));
    bound = false;
    members.values().stream()
        .filter(member -> member.standing == Standing.WRITING)
        .forEach(member -> member.standing = Standing.IDLE);
  }

  /**
   * A commit has landed. Returns the new shards whose labels another server's have taken meanwhile.
   */
  List<TableName> clashes() {
    neighbours = null;
    return members.values().stream()
        .filter(
            member -> member.standing == Standing.WRITING && !member.shown && isTaken(member.label))
        .map(member -> member.alias)
        .toList();
  }

  /** Whether it has columns that another pipeline's shards may have ceased to need. */
  boolean canTidy() {
    return bound
        && hasShards()
        && !held
        && columns != null
        && !columns.tidy(List.of()).next().equals(columns)
        && !columns.tidy(neighbourColumns()).next().equals(columns);
  }

  /**
   * Emits what the shards' statuses and states add up to. Returns whether the columns have changed
   * since the last call.
   */
  boolean flush() {
    Map<TableName, OutOfStep> behind = new TreeMap<>();
    for (Member member : members.values()) {
      if (member.status != null) {
        behind.put(member.source(), member.status);
      }
    }
    if (behind.isEmpty()) {
      settle();
    }
    held = !behind.isEmpty();
    effects.emit(OutOfStep.statusOf(name, held ? OutOfStep.ofShards(behind) : null));
    effects.emit(Change.tableState(name, isFollowed() ? Journal.encode(stored()) : null));
    boolean changed = redefined;
    redefined = false;
    return changed;
  }

  boolean isFollowed() {
    return bound || hasShards();
  }

  private boolean hasShards() {
    return members.values().stream().anyMatch(member -> member.state != null);
  }

  private void settle() {
    if (!bound) {
      return;
    }
    if (members.values().stream().noneMatch(member -> member.shown)) {
      startOver();
      return;
    }
    if (hasShards()) {
      ShardColumns.Step step = requireNonNull(columns).tidy(neighbourColumns());
      redefine(step.next(), step.kept());
    }
    if (held) {
      effects.emit(Change.release(lake()));
    }
  }

  private void hold(Member member, TableDefinition own, boolean replaces) {
    boolean anew =
        columns == null
            ? replaces && writer.written.contains(name) && hasAnotherKey()
            : !columns.admits(own);
    if (columns == null || anew) {
      columns = ShardColumns.begin(own, neighbourColumns());
      bound = false;
    }
    if (!member.shown) {
      String plain = member.source().toString();
      member.label = isTaken(plain) ? writer.pipeline + "." + plain : plain;
    }
    take(
        member,
        own,
        own.rowType().getFieldNames().stream().collect(toMap(column -> column, column -> column)));
    if (!bound) {
      bind(anew);
    }
    if (replaces) {
      effects.emit(Change.truncateShard(lake(), member.label));
    }
  }

  /** Begins a hold. An earlier one may have been discarded, with the removal of dropped shards. */
  private void bind(boolean anew) {
    bound = true;
    redefined = true;
    effects.emit(anew ? Change.holdToReplace(lake()) : Change.holdToJoin(lake()));
    members.values().stream()
        .filter(other -> other.standing == Standing.DROPPED)
        .forEach(other -> effects.emit(Change.truncateShard(lake(), other.label)));
  }

  /** Whether the lake has the table from before it had shards. */
  private boolean hasAnotherKey() {
    TableDefinition shown = effects.describe(name).shown();
    return shown != null && !shown.partitionKeys().contains(Shard.SOURCE);
  }

  private void take(Member member, TableDefinition own, Map<String, String> kept) {
    ShardColumns next = requireNonNull(columns).with(own, kept, neighbourColumns());
    member.own = own;
    member.standing = Standing.WRITING;
    member.widening = null;
    redefine(
        next,
        lake().rowType().getFieldNames().stream()
            .collect(toMap(column -> column, column -> column)));
    ShardColumns grown = next.grownFor(own);
    if (quiet && !grown.equals(next)) {
      use(grown);
      if (bound) {
        effects.emit(Change.create(lake()));
      }
    }
  }

  private void redefine(ShardColumns next, Map<String, String> kept) {
    TableDefinition before = lake();
    boolean same = next.lake().equals(requireNonNull(columns).lake());
    columns = next;
    if (!same) {
      use(next);
      if (bound) {
        effects.emit(Change.alter(before, lake(), kept, Map.of()));
      }
    }
  }

  private void use(ShardColumns next) {
    columns = next;
    redefined = true;
    members.values().forEach(member -> member.widening = null);
  }

  /** An idle shard is abandoned again, since a cancelled range may have sent rows meanwhile. */
  private void abandon(Member member) {
    if (member.standing == Standing.WRITING || (bound && member.own != null)) {
      member.standing = Standing.IDLE;
      effects.emit(Change.abandonShard(lake(), member.label));
    }
  }

  private void drop(Member member) {
    if (member.shown && columns != null) {
      member.standing = Standing.DROPPED;
      member.own = null;
      columns = columns.without(member.source());
      if (bound) {
        effects.emit(Change.truncateShard(lake(), member.label));
      } else {
        bind(/* anew= */ false);
      }
    }
  }

  private StoredShards stored() {
    return new StoredShards(
        writer.address,
        columns,
        bound,
        members.values().stream()
            .map(
                member ->
                    new StoredShards.Member(
                        member.source(),
                        member.label,
                        member.own == null ? null : StoredDefinition.of(member.own),
                        member.standing,
                        member.shown,
                        member.status,
                        member.state,
                        member.departed))
            .toList());
  }

  private boolean isTaken(String label) {
    return neighbours().stream()
        .filter(other -> !other.address().equals(writer.address))
        .flatMap(other -> other.shards().stream())
        .anyMatch(
            member -> (member.own() != null || member.shown()) && member.label().equals(label));
  }

  private List<ShardColumns> neighbourColumns() {
    return neighbours().stream().flatMap(other -> Stream.ofNullable(other.columns())).toList();
  }

  /** The same table as other pipelines have it. */
  private List<StoredShards> neighbours() {
    if (neighbours == null) {
      neighbours =
          effects.describe(name).others().stream()
              .flatMap(state -> StoredShards.decode(state).stream())
              .toList();
    }
    return neighbours;
  }

  private TableDefinition lake() {
    return requireNonNull(columns).lake().toDefinition();
  }

  private Member member(TableName alias) {
    return members.computeIfAbsent(alias, Member::new);
  }
}
