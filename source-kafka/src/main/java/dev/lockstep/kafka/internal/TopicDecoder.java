package dev.lockstep.kafka.internal;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/** Turns one topic's records into events. */
final class TopicDecoder {
  private static final int MOST_READERS = 8;

  private final Debezium debezium;
  private final Placeholders placeholders;

  /** Equal layouts are one object, which is quick to compare. */
  private final Map<Layout, Layout> layouts = new HashMap<>();

  /** For the kinds of record that have come last, such as inserts and deletes. */
  private final Deque<EventReader> readers = new ArrayDeque<>();

  TopicDecoder(Debezium debezium) {
    this.debezium = debezium;
    placeholders = new Placeholders(debezium.placeholder());
  }

  /** Null for a tombstone, which only follows a delete, and for a table that is not selected. */
  @Nullable Event decode(ConsumerRecord<byte[], byte[]> record) throws IOException {
    if (record.value() == null) {
      return null;
    }
    for (EventReader reader : readers) {
      Event event = readIfAlike(reader, record);
      if (event != null) {
        return event;
      }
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
    Layout layout = layouts.computeIfAbsent(envelope.layout(debezium), same -> same);
    try {
      EventReader reader = new EventReader(record, layout, placeholders);
      Event event = requireNonNull(reader.read(record));
      if (event.op() != Event.Op.TRUNCATE) {
        // Without schemas, an earlier layout may have types that the lake has since widened.
        readers.removeIf(other -> !other.layout.equals(layout));
      }
      readers.addFirst(reader);
      if (readers.size() > MOST_READERS) {
        readers.removeLast();
      }
      return event;
    } catch (IllegalArgumentException e) {
      throw envelope.refusal(
          "has a row that does not fit its schema. Take transforms that change events off the"
              + " connector.");
    }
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
