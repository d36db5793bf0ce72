package dev.lockstep.mysql.internal;

import dev.lockstep.source.internal.connector.Connector;
import dev.lockstep.source.internal.connector.LogReader;
import dev.lockstep.source.internal.connector.Selection;
import dev.lockstep.source.internal.connector.Session;
import dev.lockstep.source.internal.connector.SourceTable;
import dev.lockstep.source.internal.connector.Store;
import dev.lockstep.source.internal.connector.Subscriptions;
import dev.lockstep.source.internal.connector.TextValues;
import java.io.IOException;
import java.sql.SQLException;
import java.util.Optional;
import java.util.concurrent.ConcurrentMap;
import java.util.function.UnaryOperator;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/**
 * A MySQL server's databases, read by SELECT and from the binary log. A position is a set of GTIDs.
 *
 * @param serverId what the pipeline goes by among the server's replicas
 * @param startGtids where a new pipeline begins, if the user has said so
 * @param charsets those that the server has been asked for
 */
public record MySql(
    MySqlServer server,
    long serverId,
    Selection selection,
    Optional<String> startGtids,
    ConcurrentMap<String, UnaryOperator<byte[]>> charsets)
    implements Connector {

  @Override
  public String address() {
    return server.toString();
  }

  @Override
  public Session connect() throws IOException {
    return new MySqlSession(this);
  }

  @Override
  public LogReader follow(
      String position, @Nullable String witness, Subscriptions subscriptions, Store store)
      throws IOException {
    try {
      return Binlog.open(
          this, position, witness == null ? null : LogFile.parse(witness), subscriptions);
    } catch (SQLException e) {
      throw server.explain(e);
    }
  }

  @Override
  public String startPosition(String prepared) {
    return startGtids.orElse(prepared);
  }

  @Override
  public boolean hasReached(String position, String wanted) {
    return new Gtids(wanted).isWithin(new Gtids(position));
  }

  @Override
  public boolean isUnchanged(SourceTable then, SourceTable now) {
    return then.hasShapeOf(now)
        && then.fingerprint().foreignKeys().equals(now.fingerprint().foreignKeys());
  }

  @Override
  public TextValues.Parser parser(SourceTable.Column column, LogicalType type) {
    return MySqlValues.parser(
        ColumnType.of(column),
        type,
        name ->
            Charsets.isExact(name)
                ? Charsets.toUtf8(name)
                : charsets.computeIfAbsent(
                    name, unused -> new ServerCharset(server, name)::toUtf8));
  }
}
