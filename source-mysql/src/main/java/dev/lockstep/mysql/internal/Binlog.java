package dev.lockstep.mysql.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toMap;

import com.github.shyiko.mysql.binlog.event.EventType;
import dev.lockstep.source.internal.connector.LogEvent;
import dev.lockstep.source.internal.connector.LogReader;
import dev.lockstep.source.internal.connector.Remedies;
import dev.lockstep.source.internal.connector.Subscription;
import dev.lockstep.source.internal.connector.Subscriptions;
import dev.lockstep.source.internal.jdbc.Sql;
import dev.lockstep.table.LockstepException;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.WeakHashMap;
import org.apache.flink.util.IOUtils;
import org.jspecify.annotations.Nullable;

/** The transactions of the binary log, in commit order. Each is passed on as it arrives. */
final class Binlog implements LogReader {
  private static final long PROBE_MILLIS = 1000;
  private static final int MOST_LACKING_PROBES = 5;

  /** Where the log ended at a time, in milliseconds since 1970. */
  private record Probe(Gtids end, long time) {}

  private final MySql source;
  private final Subscriptions subscriptions;
  private final Connection session;
  private final BinlogStream events;
  private final Map<Integer, String> charsets;
  private final Statements statements;
  private final RowEvents rows;
  private final SchemaWatch watch;
  private final KeyChanges keys;
  private final Flavor flavor;
  private final Prepared prepared = new Prepared();
  private final Gtids position;
  private final Map<String, Gtids> parsed = new WeakHashMap<>();
  private @Nullable Probe probe;
  private long probedAt;
  private boolean definedTables;
  private final List<Subscription> rekeyed = new ArrayList<>();
  private LogFile witness;

  // The file that is being read, and when it was begun.
  private String file = "";
  private long fileCreated;

  /** The position at which the server had last purged transactions that the pipeline lacks. */
  private @Nullable String lackedAt;

  private int lackingProbes;

  private long time;

  private Binlog(
      MySql source,
      String from,
      @Nullable LogFile read,
      Subscriptions subscriptions,
      Connection session)
      throws SQLException, IOException {
    this.source = source;
    this.subscriptions = subscriptions;
    this.session = session;
    flavor = Flavor.of(session);
    position = new Gtids(from);
    Prerequisites prerequisites = new Prerequisites(session, source);
    prerequisites.requireLogFrom(from);
    prerequisites.requireNoFilter();
    witness = LogFile.last(source, session);
    if (read != null) {
      read.requireBefore(witness, position, source, session);
      if (!read.server().equals(witness.server())) {
        subscriptions.reloadCopies();
      }
    }
    for (Subscription table : subscriptions.all()) {
      if (!requireNonNullElse(InformationSchema.fingerprint(table.table()).cascades(), List.of())
          .isEmpty()) {
        table.reload("has foreign keys that an earlier release has not kept the columns of");
      }
    }
    keys = new KeyChanges(subscriptions);
    charsets =
        Sql.query(
                session,
                "SELECT id, character_set_name FROM information_schema.collations WHERE id IS NOT"
                    + " NULL",
                row -> Map.entry(row.getInt(1), Charsets.canonical(row.getString(2))))
            .stream()
            .collect(toMap(Map.Entry::getKey, Map.Entry::getValue));
    statements =
        new Statements(
            subscriptions, !Sql.value(session, "SELECT @@lower_case_table_names").equals("0"));
    rows = new RowEvents(subscriptions, session);
    watch = new SchemaWatch(source, subscriptions, session);
    watch.look();
    events = new BinlogStream(source, session, client -> client.setGtidSet(from));
  }

  static Binlog open(
      MySql source, String position, @Nullable LogFile read, Subscriptions subscriptions)
      throws SQLException, IOException {
    Connection session = source.server().connect();
    try {
      return new Binlog(source, position, read, subscriptions, session);
    } catch (SQLException | IOException | RuntimeException e) {
      IOUtils.closeAllQuietly(session);
      throw e;
    }
  }

  @Override
  public boolean poll() throws IOException, InterruptedException {
    try {
      BinlogEvent.Start start = nextStart();
      if (start != null) {
        passOn(start);
      }
      probe(start == null);
      watch.reach(position);
      return start != null;
    } catch (SQLException e) {
      throw source.server().explain(e);
    }
  }

  @Override
  public String position() {
    return position.toString();
  }

  @Override
  public String witness() {
    return witness.toString();
  }

  @Override
  public long time() {
    return time;
  }

  @Override
  public void confirm(String durable) {
    // MySQL keeps its log by age.
  }

  @Override
  public OptionalLong retainedBytes() {
    return OptionalLong.empty();
  }

  @Override
  public void close() {
    IOUtils.closeAllQuietly(() -> session.abort(Runnable::run), events, prepared);
  }

  private void passOn(BinlogEvent.Start start)
      throws SQLException, IOException, InterruptedException {
    Gtids transaction = start.alone();
    subscriptions.begin(
        new LogEvent.Begin(
            seen -> transaction.isWithin(parsed.computeIfAbsent(seen, Gtids::new)),
            start.micros(),
            () -> requireNonNullElse(start.gtid(), transaction).toString()));
    definedTables = false;
    passOnEvents(start);
    rows.endTransaction();
    position.add(start);
    time = Math.max(time, start.micros() / 1000);
    if (definedTables) {
      watch.afterDdl(transaction);
      keys.adopt(rekeyed, transaction, position, rows.changes(), watch);
    }
    rekeyed.clear();
  }

  /**
   * A quiet log is as new as the last time at which the server had nothing more. Transactions that
   * the server counts as purged may still be on their way, but not for long, nor across a quiet
   * second.
   */
  private void probe(boolean idle) throws SQLException {
    long now = System.currentTimeMillis();
    if (Math.abs(now - probedAt) >= PROBE_MILLIS) {
      probedAt = now;
      probe = probe != null ? probe : new Probe(new Gtids(flavor.logged(session)), now);
      boolean lacks = !flavor.mariaDb() && !flavor.purged(session).isWithin(position);
      if (lacks
          && (++lackingProbes >= MOST_LACKING_PROBES || (idle && position().equals(lackedAt)))) {
        new Prerequisites(session, source).requireLogFrom(position());
      }
      lackingProbes = lacks ? lackingProbes : 0;
      lackedAt = lacks ? position() : null;
    }
    if (probe != null && probe.end.isWithin(position)) {
      time = Math.max(time, probe.time);
      probe = null;
    }
  }

  private void track(BinlogEvent event) {
    if (event.type() == EventType.ROTATE) {
      file = new String(new Bytes(event.body(), Long.BYTES).rest(), UTF_8);
    } else if (event.type() == EventType.FORMAT_DESCRIPTION) {
      fileCreated = event.time();
    }
  }

  private BinlogEvent.@Nullable Start nextStart() throws SQLException, IOException {
    for (BinlogEvent event = events.poll(); event != null; event = events.poll()) {
      BinlogEvent.Start start = event.start();
      if (start != null) {
        return start;
      }
      requireComplete(event);
      track(event);
    }
    return null;
  }

  /** A transaction is one statement, or goes from BEGIN or XA START to its end. */
  private void passOnEvents(BinlogEvent.Start start)
      throws SQLException, IOException, InterruptedException {
    boolean begun = start.begins();
    String xa = start.xa();
    if (xa != null) {
      prepared.start(xa);
    }
    while (true) {
      BinlogEvent event = events.take();
      requireComplete(event);
      witness = witness.atLeast(file, fileCreated, event.end());
      String recording = prepared.recording();
      if (recording != null && event.type() == EventType.XA_PREPARE) {
        if (prepared.finish(event)) {
          commit(recording);
        }
        return;
      }
      if (recording != null) {
        prepared.add(event);
      } else if (event.type() == EventType.XID) {
        return;
      } else if (event.type() != EventType.QUERY) {
        apply(event);
      } else {
        Query query = Query.parse(event, charsets);
        begun = control(query, begun);
        if (!begun) {
          return;
        }
      }
    }
  }

  /** Returns whether the transaction goes on after a statement. */
  private boolean control(Query query, boolean begun)
      throws SQLException, IOException, InterruptedException {
    String started = query.xa("START");
    String committed = query.xa("COMMIT");
    String rolledBack = query.xa("ROLLBACK");
    if (started != null) {
      prepared.start(started);
    } else if (committed != null) {
      commit(committed);
    } else if (rolledBack != null) {
      prepared.discard(rolledBack);
    } else if (!query.sql().equals("BEGIN") && !query.sql().equals("COMMIT")) {
      apply(query);
    }
    return started != null
        || query.sql().equals("BEGIN")
        || (begun && !query.sql().equals("COMMIT") && !query.sql().equals("ROLLBACK"));
  }

  private void commit(String id) throws SQLException, IOException, InterruptedException {
    if (subscriptions.all().stream().anyMatch(Subscription::takes)) {
      if (!prepared.has(id)) {
        prepared.recover(id, source, session, position);
      }
      prepared.replay(id, this::apply);
    }
    prepared.discard(id);
  }

  private void apply(BinlogEvent event) throws SQLException {
    switch (event.type()) {
      case QUERY -> apply(Query.parse(event, charsets));
      case EXECUTE_LOAD_QUERY -> statements.reloadAll();
      default -> rows.apply(event);
    }
  }

  /** The log has a rollback only if it could not undo all, and then the rows before it too. */
  private void apply(Query query) {
    if (query.sql().startsWith("ROLLBACK")) {
      rows.reloadChanged("had changes logged that were then rolled back");
    } else {
      rekeyed.addAll(keys.concerned(query));
      definedTables |= statements.apply(query);
    }
  }

  private void requireComplete(BinlogEvent event) {
    if (event.type() == EventType.INCIDENT || event.type() == EventType.ANONYMOUS_GTID) {
      throw new LockstepException(
          "The binary log of MySQL at %s has a gap, or a transaction without a GTID. Keep gtid_mode = ON. To go on, %s"
              .formatted(source.server(), Remedies.RELOAD));
    }
  }
}
