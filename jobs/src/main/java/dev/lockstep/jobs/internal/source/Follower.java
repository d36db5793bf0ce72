package dev.lockstep.jobs.internal.source;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.lockstep.committer.internal.concurrency.Concurrency;
import dev.lockstep.committer.internal.publish.Publisher;
import dev.lockstep.committer.internal.publish.Reservations;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.timeline.SourcePosition;
import dev.lockstep.jobs.internal.database.ChangeLog;
import dev.lockstep.jobs.internal.database.Listing;
import dev.lockstep.jobs.internal.database.SourceDatabase;
import dev.lockstep.jobs.internal.database.SourceTable;
import dev.lockstep.jobs.internal.database.Subscriber;
import dev.lockstep.sink.internal.Failures;
import dev.lockstep.sink.internal.Shipped;
import dev.lockstep.sink.internal.SinkOptions;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.config.Options;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.flink.api.connector.source.SourceEvent;
import org.jspecify.annotations.Nullable;

/**
 * Works on a {@link Task.Follow}: passes on the log, and takes each {@link Round} through its
 * stages.
 */
final class Follower implements Subscriber, Feed.Host, AutoCloseable {
  private static final int TRANSACTIONS_PER_POLL = 64;
  private static final long NEVER = Long.MAX_VALUE;

  private final SourceSettings settings;
  private final SourceDatabase database;
  private final Reload reload;
  private final Task.Follow restored;
  private final Consumer<SourceEvent> dispatcher;
  private final Timeline timeline;
  private final Reservations reservations;
  private final Curtain curtain;
  private final Holds holds;
  private final KeylessCopies keyless;
  private final Map<TableName, Feed> feeds = new LinkedHashMap<>();
  private final NavigableMap<Long, String> neededByCheckpoint = new TreeMap<>();

  private Consumer<Item> out = item -> {};
  private @Nullable String position;
  private Round round;
  private @Nullable ChangeLog log;
  private @Nullable Preparation preparation;

  private long heldAtCheckpoint;
  private long completedCheckpoint = -1;
  private boolean started;
  private boolean copied;
  private boolean ended;

  Follower(
      SourceSettings settings,
      Reload reload,
      Options sink,
      Task.Follow task,
      Consumer<SourceEvent> dispatcher)
      throws IOException {
    this.settings = settings;
    this.database = settings.database();
    this.reload = reload;
    this.restored = task;
    this.dispatcher = dispatcher;
    position = task.position();
    round =
        task.round().awaitsReplay()
            ? task.round().at(Round.Stage.HOLDING, task.round().position())
            : task.round();
    heldAtCheckpoint = completedCheckpoint;
    timeline = Timeline.create(SinkOptions.openStorage(sink));
    reservations = new Reservations(new Publisher(timeline, new Concurrency(sink).backoff()));
    curtain = new Curtain(database, this, task.curtain());
    holds = new Holds(this, reload.all(), task.written());
    keyless = new KeylessCopies(database, holds);
    task.feeds().forEach(state -> feeds.put(state.name(), new Feed(this, state)));
  }

  /** Returns whether there may be more to do at once. */
  boolean poll(Consumer<Item> output) throws SQLException, IOException, InterruptedException {
    out = output;
    if (!started) {
      database.server().run(this::start);
      started = true;
    }
    if (ended) {
      return false;
    }
    boolean busy = load();
    busy |= followLog();
    if (settings.startup().ends()
        && round.stage() == Round.Stage.OVER
        && !curtain.state().closed()
        && in(Feed.Phase.WAITING).isEmpty()) {
      ended = true;
      closeLog();
      dispatcher.accept(new Plan.Ended());
    }
    return busy;
  }

  Task.Follow snapshot(long checkpoint) {
    heldAtCheckpoint = Math.min(heldAtCheckpoint, checkpoint);
    String needed =
        round.awaitsReplay()
            ? round.position()
            : preparation != null ? preparation.reached : position;
    if (needed != null) {
      neededByCheckpoint.put(checkpoint, needed);
    }
    return new Task.Follow(
        position,
        feeds.values().stream().map(Feed::state).toList(),
        round,
        curtain.state(),
        holds.written(),
        settings.selection().patterns(),
        reload.id());
  }

  void completed(long checkpoint) throws SQLException {
    completedCheckpoint = checkpoint;
    Map.Entry<Long, String> durable = neededByCheckpoint.floorEntry(checkpoint);
    if (durable != null && log != null) {
      log.confirm(durable.getValue());
    }
    neededByCheckpoint.headMap(checkpoint, true).clear();
  }

  void copied(int number) {
    copied |= number == round.number() && round.stage() == Round.Stage.COPYING;
  }

  @Override
  public List<Followed> tables() {
    return feeds.values().stream().filter(Feed::followsLog).collect(Collectors.toList());
  }

  @Override
  public @Nullable Followed table(TableName name) {
    Feed feed = feeds.get(name);
    return feed != null && feed.followsLog() ? feed : null;
  }

  @Override
  public void found(TableName name) {
    if (!feeds.containsKey(name)) {
      feeds.put(name, Feed.waiting(this, name, /* urgent= */ true));
      curtain.draw(/* untilNow= */ false);
    }
  }

  @Override
  public void pause() {
    curtain.draw(/* untilNow= */ true);
  }

  @Override
  public void accept(Item item) {
    out.accept(item);
  }

  @Override
  public SourceSettings settings() {
    return settings;
  }

  @Override
  public Reservations reservations() {
    return reservations;
  }

  @Override
  public Curtain curtain() {
    return curtain;
  }

  @Override
  public ChangeLog log() {
    return requireNonNull(log);
  }

  @Override
  public void forget(Feed feed) {
    feeds.remove(feed.name);
  }

  @Override
  public void close() {
    Failures.closeAll(log, preparation, keyless, timeline);
  }

  /** Takes in what the user has changed or asked for since the last run. */
  private void start(Connection connection) throws SQLException, IOException {
    boolean asked = !reload.id().equals(restored.reload());
    for (Feed feed : feeds.values()) {
      if (feed.phase == Feed.Phase.WAITING) {
        continue;
      }
      if (!feed.load().isWanted(settings) || (asked && reload.tables().contains(feed.name))) {
        feed.phase = Feed.Phase.WAITING;
      } else if (feed.phase == Feed.Phase.LIVE && round.stage() == Round.Stage.OVER && asked) {
        holds.adoptBuckets(feed, database.size(connection, feed.table()).bytes());
      }
    }
    for (Listing table : database.tables(connection)) {
      if (position == null || settings.selection().patterns().equals(restored.selection())) {
        found(table.name());
      } else {
        feeds.computeIfAbsent(table.name(), name -> Feed.waiting(this, name, /* urgent= */ false));
      }
    }
  }

  private boolean load() throws SQLException, IOException, InterruptedException {
    if (round.stage() == Round.Stage.OVER) {
      prepare();
    }
    if (round.stage() == Round.Stage.HOLDING && completedCheckpoint >= heldAtCheckpoint) {
      List<Task.Load> loads =
          in(Feed.Phase.COPYING).stream()
              .filter(feed -> feed.isKeyed() && feed.copy().whole())
              .map(Feed::load)
              .toList();
      dispatcher.accept(new Plan.Begun(new Shipped<>(Plan.class, Plan.of(round.number(), loads))));
      round = round.at(Round.Stage.COPYING, round.position());
    }
    if (round.stage() != Round.Stage.COPYING) {
      return false;
    }
    boolean busy = keyless.advance(in(Feed.Phase.COPYING), out);
    if (!busy && copied) {
      database.server().run(this::rewind);
    }
    return busy;
  }

  private void prepare() throws SQLException, IOException, InterruptedException {
    if (preparation == null) {
      Set<TableName> waiting =
          in(Feed.Phase.WAITING).stream().map(feed -> feed.name).collect(toSet());
      preparation =
          waiting.isEmpty() && position != null
              ? null
              : new Preparation(settings, waiting, position);
    }
    Preparation.Outcome outcome = preparation == null ? null : preparation.poll();
    if (preparation == null || outcome == null) {
      return;
    }
    boolean first = position == null;
    String start =
        first
            ? requireNonNullElse(settings.startup().position(), outcome.start().position())
            : outcome.start().position();
    Map<TableName, Listing> found =
        outcome.start().tables().stream().collect(toMap(Listing::name, table -> table));
    for (TableName name : new TreeSet<>(preparation.tables)) {
      Feed feed = requireNonNull(feeds.get(name));
      Listing table = found.get(name);
      if (table == null) {
        holds.giveUp(feed);
      } else {
        holds.begin(
            feed,
            table.table(),
            requireNonNull(outcome.bytes().get(name)),
            start,
            !first || settings.startup().copies());
      }
    }
    position = requireNonNullElse(position, start);
    round =
        new Round(
            round.number() + 1,
            Round.Stage.HOLDING,
            requireNonNullElse(preparation.reached, start));
    heldAtCheckpoint = NEVER;
    copied = false;
    preparation.close();
    preparation = null;
  }

  /** The tables that are live pass by what they have had. */
  private void rewind(Connection connection) throws SQLException, IOException {
    String end = database.mark(connection);
    Map<TableName, SourceTable> now =
        database.tables(connection).stream().collect(toMap(Listing::name, Listing::table));
    for (Feed feed : in(Feed.Phase.COPYING)) {
      SourceTable table = now.get(feed.name);
      if (table != null && database.isUnchanged(feed.table(), table)) {
        feed.phase = Feed.Phase.REPLAYING;
      } else {
        feed.reload("was altered");
      }
    }
    in(Feed.Phase.LIVE).forEach(feed -> feed.seen = position);
    closeLog();
    position = round.position();
    round = round.at(Round.Stage.REPLAYING, end);
  }

  private boolean followLog() throws SQLException, IOException, InterruptedException {
    if (log == null && mayFollow()) {
      log = database.follow(requireNonNull(position), this);
    }
    if (log == null) {
      return false;
    }
    int passed = 0;
    boolean revealed = false;
    for (boolean more = true; more && passed < TRANSACTIONS_PER_POLL; ) {
      more = log.poll();
      passed += more ? 1 : 0;
      revealed |= reveal(log);
    }
    position = log.position();
    if (revealed
        || (passed > 0
            && (round.stage() != Round.Stage.REPLAYING || in(Feed.Phase.LIVE).isEmpty()))) {
      out.accept(
          new Item.Reached(
              new SourcePosition(position, passed > 0 ? log.time() : System.currentTimeMillis())));
    }
    return passed > 0;
  }

  /**
   * Writers fill gaps from rows that have landed. What a restored checkpoint had staged is sure to
   * have landed only once another has completed.
   */
  private boolean mayFollow() {
    List<Followed> following = tables();
    return position != null
        && !(following.isEmpty() && round.awaitsReplay())
        && (completedCheckpoint >= 0
            || following.stream().allMatch(feed -> feed.table().logsWholeRows()));
  }

  private boolean reveal(ChangeLog open) throws IOException {
    boolean releases =
        round.stage() == Round.Stage.REPLAYING
            && open.hasReached(round.position())
            && in(Feed.Phase.LIVE).stream()
                .allMatch(feed -> feed.seen == null || open.hasReached(feed.seen));
    if (releases) {
      in(Feed.Phase.REPLAYING).forEach(Feed::release);
      feeds.values().forEach(feed -> feed.seen = null);
      round = round.at(Round.Stage.OVER, "");
    }
    boolean opens =
        curtain.state().closed()
            && feeds.values().stream().noneMatch(feed -> feed.urgent)
            && curtain.tryOpen(open);
    if (opens) {
      feeds.values().forEach(feed -> feed.mending = false);
    }
    return releases || opens;
  }

  private List<Feed> in(Feed.Phase phase) {
    return feeds.values().stream().filter(feed -> feed.phase == phase).toList();
  }

  private void closeLog() {
    Failures.closeAll(log);
    log = null;
  }
}
