package dev.lockstep.kafka.internal;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableName;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** One record as a tree, to learn from it how the records that follow are to be read. */
final class Envelope {
  private final ConsumerRecord<byte[], byte[]> record;
  private final JsonNode schema;
  private final JsonNode payload;

  /** Refuses what is not one of Debezium's events in JSON. */
  Envelope(ConsumerRecord<byte[], byte[]> record) {
    this.record = record;
    JsonNode value = treeOf(record.value(), "value");
    payload = Json.payloadOf(value);
    schema = payload.equals(value) ? MissingNode.getInstance() : value.path("schema");
    if (!payload.path("op").isTextual() || !payload.path("source").path("table").isTextual()) {
      throw refusal(
          "is not a whole change event: it has no 'op' and 'source'. Take transforms that flatten"
              + " events, such as ExtractNewRecordState, off the connector.");
    }
  }

  /** Takes any record. */
  static boolean endsSnapshot(ConsumerRecord<byte[], byte[]> record) {
    try {
      return new Envelope(record).source("snapshot").equals("last");
    } catch (LockstepException e) {
      return false;
    }
  }

  /** The {@code topic.prefix} of the connector that has sent it. */
  String prefix() {
    return source("name");
  }

  TableName table() {
    return new TableName(
        source("schema").isEmpty() ? source("db") : source("schema"), source("table"));
  }

  Layout layout(Debezium debezium) throws IOException {
    String connector = source("connector");
    List<String> key = key();
    List<String> names = namesIn(payload.path(payload.hasNonNull("after") ? "after" : "before"));
    List<Layout.Field> fields =
        schema.isObject()
            ? new ConnectSchemas(connector).fieldsOf(schema)
            : names.isEmpty()
                ? List.of()
                : new LakeSchemas(debezium).fieldsOf(table(), connector, names, key);
    if (!names.containsAll(key) && !names.isEmpty()) {
      throw refusal(
          "has a key with a field that its row lacks. Take transforms that change keys off the"
              + " connector, and let it send the key's columns.");
    }
    boolean wholeRows =
        !connector.equals(Layout.POSTGRES) || key.isEmpty() || debezium.hasFullIdentity(table());
    return new Layout(table(), connector, fields, key, wholeRows);
  }

  /** An error about this record. The text follows its name. */
  LockstepException refusal(String text) {
    return refusal(record, text);
  }

  static LockstepException refusal(ConsumerRecord<byte[], byte[]> record, String text) {
    return new LockstepException(
        "The record at offset %d in partition %d of topic %s %s"
            .formatted(record.offset(), record.partition(), record.topic(), text));
  }

  /** The parser's own message is left out, since it quotes the record. */
  static LockstepException notJson(ConsumerRecord<byte[], byte[]> record, String part) {
    return refusal(
        record,
        "has a %s that is not a JSON object. Set %s.converter=org.apache.kafka.connect.json.JsonConverter on the connector."
            .formatted(part, part));
  }

  private List<String> key() {
    return record.key() == null ? List.of() : namesIn(Json.payloadOf(treeOf(record.key(), "key")));
  }

  private String source(String field) {
    return payload.path("source").path(field).asText("");
  }

  private JsonNode treeOf(byte[] bytes, String part) {
    try {
      JsonNode tree = Json.MAPPER.readTree(bytes);
      if (tree.isObject()) {
        return tree;
      }
    } catch (IOException e) {
      throw notJson(record, part);
    }
    throw notJson(record, part);
  }

  private static List<String> namesIn(JsonNode object) {
    return object.properties().stream().map(Map.Entry::getKey).toList();
  }
}
