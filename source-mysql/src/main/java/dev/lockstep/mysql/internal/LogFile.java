package dev.lockstep.mysql.internal;

import com.github.shyiko.mysql.binlog.event.EventType;
import dev.lockstep.source.internal.connector.Remedies;
import dev.lockstep.source.internal.jdbc.Sql;
import dev.lockstep.table.LockstepException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.apache.commons.lang3.StringUtils;

/**
 * A place in one server's own files that is at or past all that a pipeline has read. A restored
 * server gives the same GTIDs to other transactions, but it has a shorter file of that name, or one
 * that it began later.
 *
 * @param created in seconds since 1970
 */
record LogFile(String server, long created, long offset, String name) {
  static LogFile parse(String text) {
    String[] parts = text.split(" ", 4);
    return new LogFile(parts[0], Long.parseLong(parts[1]), Long.parseLong(parts[2]), parts[3]);
  }

  /** Where a server's log ends now. */
  static LogFile last(MySql source, Connection session) throws SQLException, IOException {
    Flavor flavor = Flavor.of(session);
    List<String> status = Sql.firstRow(session, flavor.statusQuery());
    return new LogFile(
        Sql.value(session, flavor.identityQuery()),
        creationOf(status.get(0), source, session),
        Long.parseLong(status.get(1)),
        status.get(0));
  }

  /**
   * Refuses a server whose log ends in {@code now}, unless that has come from this. Another server
   * is judged by its GTIDs.
   */
  void requireBefore(LogFile now, Gtids position, MySql source, Connection session)
      throws SQLException, IOException {
    boolean kept;
    if (!server.equals(now.server)) {
      kept = !position.toString().isEmpty();
    } else if (name.equals(now.name)) {
      kept = created == now.created && offset <= now.offset;
    } else {
      List<Long> sizes =
          Sql.query(
                  session,
                  "SHOW BINARY LOGS",
                  row -> row.getString(1).equals(name) ? row.getLong(2) : -1)
              .stream()
              .filter(size -> size >= 0)
              .toList();
      kept =
          sizes.isEmpty()
              ? numberOf(name) < numberOf(now.name)
                  && position.isWithin(Flavor.of(session).purged(session))
              : offset <= sizes.get(0) && created == creationOf(name, source, session);
    }
    if (!kept) {
      throw new LockstepException(
          "MySQL at %s was set back by a restore, or is another server, and the lake has changes that it has lost. To follow it as it is now, %s"
              .formatted(source.server(), Remedies.RELOAD));
    }
  }

  /** The later of this and a place in the same server's log. */
  LogFile atLeast(String file, long began, long end) {
    if (file.equals(name)) {
      return end > offset ? new LogFile(server, created, end, name) : this;
    }
    return numberOf(file) > numberOf(name) ? new LogFile(server, began, end, file) : this;
  }

  @Override
  public String toString() {
    return server + " " + created + " " + offset + " " + name;
  }

  /** Names do not sort as text, since their numbers outgrow six digits. */
  static long numberOf(String name) {
    return Long.parseLong(StringUtils.substringAfterLast(name, '.'));
  }

  private static long creationOf(String file, MySql source, Connection session)
      throws SQLException, IOException {
    try (BinlogStream events = BinlogStream.ofFile(source, session, file)) {
      while (true) {
        BinlogEvent event = events.take();
        if (event.type() == EventType.FORMAT_DESCRIPTION) {
          return event.time();
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("Interrupted while waiting for MySQL");
    }
  }
}
