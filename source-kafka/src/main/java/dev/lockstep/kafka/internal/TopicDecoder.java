package dev.lockstep.kafka.internal;

import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/** Turns one topic's records into events. */
final class TopicDecoder {
  private final Debezium debezium;
  private final Placeholders placeholders;

  /** Equal layouts are one object, which is quick to compare. */
  private final Map<Layout, Layout> layouts = new HashMap<>();

  private @Nullable EventReader reader;

  TopicDecoder(Debezium debezium) {
    this.debezium = debezium;
    placeholders = new Placeholders(debezium.placeholder());
  }

  /** Null for a tombstone, which only follows a delete, and for a table that is not selected. */
  @Nullable Event decode(ConsumerRecord<byte[], byte[]> record) throws IOException {
    if (record.value() == null) {
      return null;
    }
    Event event = reader == null ? null : readIfAlike(reader, record);
    if (event != null) {
      return event;
    }
    Envelope envelope = new Envelope(record);
    if (!debezium.selection().selects(envelope.table())) {
      return null;
    }
    if (!envelope.prefix().equals(debezium.prefix())
        || !record.topic().endsWith("." + Debezium.topicPartOf(envelope.table()))) {
      throw envelope.refusal(
          "is of table %s, from the connector with the prefix '%s', and this is not its own topic. Take transforms that route events off that connector."
              .formatted(envelope.table(), envelope.prefix()));
    }
    reader =
        new EventReader(
            record,
            layouts.computeIfAbsent(envelope.layout(debezium), layout -> layout),
            placeholders);
    event = readIfAlike(reader, record);
    if (event == null) {
      throw envelope.refusal(
          "has a row that does not fit its schema. Take transforms that change events off the"
              + " connector.");
    }
    return event;
  }

  private static @Nullable Event readIfAlike(
      EventReader reader, ConsumerRecord<byte[], byte[]> record) {
    try {
      return reader.read(record);
    } catch (IOException | IllegalArgumentException e) {
      return null;
    }
  }
}
