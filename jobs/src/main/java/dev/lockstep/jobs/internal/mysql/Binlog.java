package dev.lockstep.jobs.internal.mysql;

import static java.util.stream.Collectors.toMap;

import com.github.shyiko.mysql.binlog.GtidSet;
import com.github.shyiko.mysql.binlog.event.EventType;
import dev.lockstep.jobs.internal.database.ChangeLog;
import dev.lockstep.jobs.internal.database.Cures;
import dev.lockstep.jobs.internal.database.Sql;
import dev.lockstep.jobs.internal.database.Subscriber;
import dev.lockstep.sink.internal.Failures;
import dev.lockstep.table.LockstepException;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;

/** The transactions of the binary log, in commit order. Each is passed on as it arrives. */
final class Binlog implements ChangeLog {
  private final MySql source;
  private final Subscriber subscriber;
  private final Connection session;
  private final BinlogStream events;
  private final Map<Integer, String> charsets;
  private final Statements statements;
  private final RowEvents rows;
  private final SchemaWatch watch;
  private final Prepared prepared = new Prepared();
  private final GtidSet position;
  private final Map<String, GtidSet> parsed = new WeakHashMap<>();
  private GtidSet current = new GtidSet("");
  private boolean definedTables;
  private long time;

  private Binlog(MySql source, String from, Subscriber subscriber, Connection session)
      throws SQLException, IOException {
    this.source = source;
    this.subscriber = subscriber;
    this.session = session;
    new Prerequisites(session, source).requireLogFrom(from);
    position = new GtidSet(from);
    charsets =
        Sql.query(
                session,
                "SELECT id, character_set_name FROM information_schema.collations",
                row -> Map.entry(row.getInt(1), Charsets.canonical(row.getString(2))))
            .stream()
            .collect(toMap(Map.Entry::getKey, Map.Entry::getValue));
    statements =
        new Statements(
            subscriber, !Sql.value(session, "SELECT @@lower_case_table_names").equals("0"));
    rows = new RowEvents(subscriber, session);
    watch = new SchemaWatch(source, subscriber, session);
    watch.look();
    events = new BinlogStream(source, session, client -> client.setGtidSet(from));
  }

  static Binlog open(MySql source, String position, Subscriber subscriber)
      throws SQLException, IOException {
    Connection session = source.server().connect();
    try {
      return new Binlog(source, position, subscriber, session);
    } catch (SQLException | IOException | RuntimeException e) {
      Failures.closeAll(session);
      throw e;
    }
  }

  @Override
  public boolean poll() throws SQLException, IOException, InterruptedException {
    BinlogEvent.Start start = nextStart();
    if (start != null) {
      current = start.asSet();
      time = start.time();
      definedTables = false;
      passOn();
      rows.endTransaction();
      position.addGtid(start.gtid());
      if (definedTables) {
        watch.afterDdl(current);
      }
    }
    watch.reach(position);
    return start != null;
  }

  @Override
  public String position() {
    return position.toString();
  }

  @Override
  public long time() {
    return time;
  }

  @Override
  public boolean hasReached(String wanted) {
    return parsed.computeIfAbsent(wanted, GtidSet::new).isContainedWithin(position);
  }

  @Override
  public boolean isWithin(String seen) {
    return current.isContainedWithin(parsed.computeIfAbsent(seen, GtidSet::new));
  }

  @Override
  public void confirm(String durable) {
    // MySQL keeps its log by age.
  }

  @Override
  public void close() throws SQLException, IOException {
    try (prepared;
        events) {
      session.abort(Runnable::run);
    }
  }

  private BinlogEvent.@Nullable Start nextStart() throws SQLException, IOException {
    for (BinlogEvent event = events.poll(); event != null; event = events.poll()) {
      BinlogEvent.Start start = event.start();
      if (start != null) {
        return start;
      }
      requireComplete(event);
    }
    return null;
  }

  /** A transaction is one statement, or goes from BEGIN or XA START to its end. */
  private void passOn() throws SQLException, IOException, InterruptedException {
    boolean begun = false;
    while (true) {
      BinlogEvent event = events.take();
      requireComplete(event);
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
    if (subscriber.tables().stream().anyMatch(Subscriber.Followed::takes)) {
      if (!prepared.has(id)) {
        prepared.recover(id, source, session, position);
      }
      prepared.replay(id, this::apply);
    }
    prepared.discard(id);
  }

  private void apply(BinlogEvent event) throws SQLException, IOException {
    switch (event.type()) {
      case QUERY -> apply(Query.parse(event, charsets));
      case EXECUTE_LOAD_QUERY -> {
        for (Subscriber.Followed table : subscriber.tables()) {
          if (table.takes()) {
            table.reload("may have been changed by a session whose binlog_format is not ROW");
          }
        }
      }
      default -> rows.apply(event);
    }
  }

  /** The log has a rollback only if it could not undo all, and then the rows before it too. */
  private void apply(Query query) throws IOException {
    if (query.sql().startsWith("ROLLBACK")) {
      rows.reloadChanged("had changes logged that were then rolled back");
    } else {
      definedTables |= statements.apply(query);
    }
  }

  private void requireComplete(BinlogEvent event) {
    if (event.type() == EventType.INCIDENT || event.type() == EventType.ANONYMOUS_GTID) {
      throw new LockstepException(
          "The binary log of MySQL at %s has a gap, or a transaction without a GTID. Keep gtid_mode = ON. To go on, %s"
              .formatted(source.server(), Cures.RELOAD));
    }
  }
}
