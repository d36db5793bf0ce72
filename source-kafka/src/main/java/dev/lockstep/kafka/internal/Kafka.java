package dev.lockstep.kafka.internal;

import static java.util.Objects.requireNonNull;

import dev.lockstep.source.internal.connector.Connector;
import dev.lockstep.source.internal.connector.LogReader;
import dev.lockstep.source.internal.connector.Session;
import dev.lockstep.source.internal.connector.SourceTable;
import dev.lockstep.source.internal.connector.Store;
import dev.lockstep.source.internal.connector.Subscriptions;
import dev.lockstep.source.internal.connector.TextValues;
import dev.lockstep.table.TableName;
import java.io.IOException;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/** The topics of one Debezium connector. A mark is an offset in the transaction topic. */
final class Kafka implements Connector {
  private final ClientSettings clients;
  private final Debezium debezium;
  private final boolean startsLate;

  Kafka(ClientSettings clients, Debezium debezium, boolean startsLate) {
    this.clients = clients;
    this.debezium = debezium;
    this.startsLate = startsLate;
  }

  @Override
  public String address() {
    return "%s in Kafka at %s".formatted(debezium.prefix(), clients.servers());
  }

  @Override
  public Session connect() throws IOException {
    return new KafkaSession(new KafkaCluster(clients), debezium, startsLate);
  }

  @Override
  public boolean copies() {
    return false;
  }

  @Override
  public String howToReload(TableName table) {
    return Debezium.SNAPSHOT_CURE;
  }

  @Override
  public LogReader follow(
      String position, @Nullable String witness, Subscriptions subscriptions, Store store)
      throws IOException {
    return new TopicReader(new KafkaCluster(clients), debezium, position, subscriptions, store);
  }

  @Override
  public String startPosition(String prepared) {
    return requireNonNull(Position.parse(prepared).latest()).text();
  }

  @Override
  public boolean hasReached(String position, String wanted) {
    return Position.parse(position).hasReached(Long.parseLong(wanted));
  }

  @Override
  public boolean isUnchanged(SourceTable then, SourceTable now) {
    return then.hasShapeOf(now);
  }

  @Override
  public TextValues.Parser parser(SourceTable.Column column, LogicalType type) {
    return Cells.parser(type);
  }
}
