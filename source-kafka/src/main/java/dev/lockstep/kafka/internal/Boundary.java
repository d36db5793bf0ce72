package dev.lockstep.kafka.internal;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/**
 * A record of the transaction topic: a BEGIN or an END.
 *
 * @param millis by the database's clock
 */
record Boundary(boolean begins, String id, long millis, Map<String, Long> counts) {

  /** Reads such records. */
  static final class Decoder {
    private @Nullable Framing framing;

    Boundary decode(ConsumerRecord<byte[], byte[]> record) {
      try {
        Boundary boundary =
            framing == null || !framing.fits(record.value()) ? null : read(framing, record.value());
        if (boundary == null) {
          framing = new Framing(record.value());
          boundary = read(framing, record.value());
        }
        if (boundary == null) {
          throw Envelope.refusal(
              record,
              "is neither a BEGIN nor an END. Let no transform change the connector's transaction"
                  + " events, and nothing else write to their topic.");
        }
        return boundary;
      } catch (IOException e) {
        throw Envelope.notJson(record, "value");
      }
    }

    private static @Nullable Boundary read(Framing framing, byte[] value) throws IOException {
      String status = "";
      String id = "";
      long millis = 0;
      Map<String, Long> counts = new LinkedHashMap<>();
      try (JsonParser json = framing.open(value)) {
        for (String name = json.nextFieldName(); name != null; name = json.nextFieldName()) {
          json.nextToken();
          switch (name) {
            case "status" -> status = json.getText();
            case "id" -> id = Transaction.idOf(json.getText());
            case "ts_ms" -> millis = json.getValueAsLong();
            case "data_collections" -> {
              JsonNode tables = Json.MAPPER.readTree(json);
              tables.forEach(
                  table ->
                      counts.put(
                          table.path("data_collection").asText(),
                          table.path("event_count").asLong()));
            }
            default -> json.skipChildren();
          }
        }
      }
      return status.equals("BEGIN") || status.equals("END")
          ? new Boundary(status.equals("BEGIN"), id, millis, counts)
          : null;
    }
  }
}
