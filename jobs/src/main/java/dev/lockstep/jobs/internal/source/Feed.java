package dev.lockstep.jobs.internal.source;

import static java.util.Objects.requireNonNull;

import dev.lockstep.committer.internal.publish.Binding;
import dev.lockstep.committer.internal.publish.Reservations;
import dev.lockstep.committer.internal.timeline.Operation;
import dev.lockstep.jobs.internal.database.ChangeLog;
import dev.lockstep.jobs.internal.database.Cures;
import dev.lockstep.jobs.internal.database.Recipe;
import dev.lockstep.jobs.internal.database.RowParser;
import dev.lockstep.jobs.internal.database.SourceTable;
import dev.lockstep.jobs.internal.database.Subscriber;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.run.Omission;
import dev.lockstep.table.internal.schema.Schema;
import dev.lockstep.table.internal.schema.TableLayout;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One source table on its way into the lake. It turns what the log tells of it into items. */
final class Feed implements Subscriber.Followed {
  private static final Logger LOG = LoggerFactory.getLogger(Feed.class);
  private static final int MOST_LOADS_IN_A_ROW = 10;

  enum Phase {
    WAITING,
    COPYING,
    REPLAYING,
    LIVE
  }

  /** What feeds need of their follower. */
  interface Host extends Consumer<Item> {
    SourceSettings settings();

    Reservations reservations();

    Curtain curtain();

    ChangeLog log();

    void forget(Feed feed);
  }

  /**
   * What a checkpoint holds of it.
   *
   * @param copy absent until its first load
   * @param seen the transactions that it has had by other means
   * @param urgent whether readers must not see the other tables go on without it
   * @param mending whether some rows may be newer than the log has got
   * @param loads how many have begun since it was last live
   */
  record State(
      TableName name,
      Phase phase,
      @Nullable Copy copy,
      @Nullable String seen,
      boolean urgent,
      boolean mending,
      int loads) {}

  /**
   * A table and its lake tables.
   *
   * @param whole false if the rows from before the pipeline's start were left out
   */
  record Copy(SourceTable table, Recipe recipe, List<Binding> lakes, boolean whole) {}

  final TableName name;
  Phase phase;
  @Nullable String seen;
  boolean urgent;
  boolean mending;
  private int loads;
  private final Host host;
  private @Nullable Copy copy;
  private @Nullable RowParser parser;
  private List<Item.Target> targets = List.of();

  Feed(Host host, State state) {
    this.host = host;
    name = state.name;
    phase = state.phase;
    seen = state.seen;
    urgent = state.urgent;
    mending = state.mending;
    loads = state.loads;
    if (state.copy != null) {
      become(state.copy);
    }
  }

  static Feed waiting(Host host, TableName name, boolean urgent) {
    return new Feed(host, new State(name, Phase.WAITING, null, null, urgent, false, 0));
  }

  State state() {
    return new State(name, phase, copy, seen, urgent, mending, loads);
  }

  boolean followsLog() {
    return phase == Phase.REPLAYING || phase == Phase.LIVE;
  }

  boolean isKeyed() {
    return targets.get(0).layout.schema().isKeyed();
  }

  /** Empty before its first load. */
  List<Binding> lakes() {
    return copy == null ? List.of() : copy.lakes;
  }

  Task.Load load() {
    return new Task.Load(table(), copy().recipe, lakes().stream().map(Binding::layout).toList());
  }

  void become(Copy next) {
    copy = next;
    targets = next.lakes.stream().map(lake -> new Item.Target(lake.layout())).toList();
    parser =
        new RowParser(host.settings().database(), next.table, next.lakes.get(0).layout().schema());
  }

  void beginLoad(Copy next, @Nullable String start) {
    become(next);
    phase = Phase.COPYING;
    seen = start;
    loads++;
  }

  void release() {
    control(lake -> List.of(new Operation.Release(lake.id(), lake.schema())));
    phase = Phase.LIVE;
    urgent = false;
    loads = 0;
  }

  /** Sends some operations for each of its lake tables. */
  void control(Function<TableLayout, List<Operation>> operations) {
    targets.forEach(
        target -> host.accept(new Item.Control(target, operations.apply(target.layout))));
  }

  Copy copy() {
    return requireNonNull(copy);
  }

  @Override
  public SourceTable table() {
    return copy().table;
  }

  @Override
  public boolean takes() {
    return followsLog() && (seen == null || !host.log().isWithin(seen));
  }

  @Override
  public boolean isLive() {
    return phase == Phase.LIVE;
  }

  @Override
  public void insert(byte[] @Nullable [] row) {
    emit(RowKind.INSERT, row, null);
  }

  @Override
  public void update(
      byte @Nullable [] @Nullable [] before, byte[] @Nullable [] after, @Nullable BitSet omitted) {
    if (!isKeyed()) {
      reload("has no key, and had a row updated");
      return;
    }
    RowParser rows = requireNonNull(parser);
    if (before != null && !rows.haveSameKey(before, after)) {
      emit(RowKind.DELETE, before, null);
    }
    BitSet gaps = omitted == null ? null : rows.inLake(omitted);
    boolean mayBeGone = copy().whole && (mending || phase == Phase.REPLAYING);
    emit(
        RowKind.INSERT,
        after,
        gaps == null || gaps.isEmpty() ? null : new Omission(gaps, mayBeGone));
  }

  @Override
  public void move(byte[] @Nullable [] before, Subscriber.Lookup current)
      throws SQLException, IOException {
    emit(RowKind.DELETE, before, null);
    host.curtain().draw(/* untilNow= */ true);
    mending = true;
    byte @Nullable [] @Nullable [] row = current.read(requireNonNull(parser).positions());
    if (row != null) {
      insert(row);
    }
  }

  @Override
  public boolean copiesAny(BitSet positions) {
    return !requireNonNull(parser).inLake(positions).isEmpty();
  }

  @Override
  public void delete(byte[] @Nullable [] row) {
    if (isKeyed()) {
      emit(RowKind.DELETE, row, null);
    } else {
      reload("has no key, and had a row deleted");
    }
  }

  @Override
  public void truncate() {
    if (follows("was truncated")) {
      control(
          lake ->
              List.of(
                  new Operation.Define(lake.id(), lake.schema()),
                  new Operation.Truncate(lake.id())));
    }
  }

  @Override
  public void drop() {
    if (phase != Phase.LIVE) {
      reload("was dropped");
      return;
    }
    if (follows("was dropped")) {
      control(lake -> List.of(new Operation.Drop(lake.id(), /* freesName= */ false)));
    }
    phase = Phase.WAITING;
    host.forget(this);
  }

  @Override
  public void alter(SourceTable next, Map<Integer, byte[]> initial) throws IOException {
    Copy old = copy();
    Evolution evolution = new Evolution(old.recipe, old.table, next);
    Optional<String> obstacle = evolution.obstacle();
    if (obstacle.isPresent() || (!next.hasShapeOf(old.table) && (phase != Phase.LIVE || mending))) {
      reload(obstacle.orElse("was altered while its rows were being read"));
      return;
    }
    boolean changes = evolution.matters();
    boolean follows = changes && follows("has changed its columns");
    if (!follows
        && !(changes && host.settings().schemaChanges() == SourceSettings.SchemaChanges.LENIENT)) {
      if (!old.table.numbers(lakeKey()).equals(next.numbers(lakeKey()))) {
        reload("has renamed a column of its key");
      } else {
        become(new Copy(next, old.recipe, old.lakes, old.whole));
      }
      return;
    }
    List<Binding> lakes = new ArrayList<>();
    for (Binding lake : old.lakes) {
      Binding evolved = evolution.next(lake, host.reservations(), follows);
      lakes.add(
          evolution.withInitials(
              evolved, lake.layout().schema(), initial, host.settings().database()));
    }
    become(new Copy(next, old.recipe, lakes, old.whole));
    for (int i = 0; i < lakes.size(); i++) {
      TableLayout was = old.lakes.get(i).layout();
      host.accept(
          new Item.Control(
              targets.get(i),
              List.of(
                  new Operation.Define(was.id(), was.schema()),
                  new Operation.Alter(was.id(), old.lakes.get(i).towards(lakes.get(i))))));
    }
  }

  @Override
  public void reload(String reason) {
    if (phase != Phase.LIVE && !copy().whole) {
      throw new LockstepException(
          "Source table %s %s after the position that the pipeline was to start from. Start it from a later one, or with scan.startup.mode: initial."
              .formatted(name, reason));
    }
    if (phase == Phase.LIVE && !host.settings().schemaChanges().followsAll()) {
      throw stop(reason + ", and only a new load can follow that");
    }
    if (loads >= MOST_LOADS_IN_A_ROW) {
      throw new LockstepException(
          "Source table %s %s during each of %d loads. Run the pipeline again when that has stopped, or %s"
              .formatted(name, reason, loads, Cures.EXCLUDE));
    }
    LOG.warn("Source table {} {}, so it is loaded again.", name, reason);
    if (phase == Phase.LIVE) {
      urgent = true;
      host.curtain().draw(/* untilNow= */ true);
    }
    phase = Phase.WAITING;
  }

  private List<String> lakeKey() {
    Schema schema = targets.get(0).layout.schema();
    return schema.names(schema.key());
  }

  /** Whether the lake is to follow a change that would take something away from it. */
  private boolean follows(String change) {
    if (host.settings().schemaChanges() == SourceSettings.SchemaChanges.EXCEPTION) {
      throw stop(change);
    }
    return host.settings().schemaChanges().followsAll();
  }

  private LockstepException stop(String change) {
    return new LockstepException(
        "Source table %s %s. The pipeline's schema.change.behavior is %s: set it to evolve, or %s"
            .formatted(
                name,
                change,
                host.settings().schemaChanges().name().toLowerCase(Locale.ROOT),
                Cures.reload(name)));
  }

  private void emit(RowKind kind, byte[] @Nullable [] cells, @Nullable Omission omission) {
    RowData row = requireNonNull(parser).parse(kind, cells);
    for (Item.Target target : targets) {
      host.accept(new Item.Row(target, row, omission));
    }
  }
}
