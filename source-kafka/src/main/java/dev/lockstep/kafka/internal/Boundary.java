package dev.lockstep.kafka.internal;

import static com.google.common.base.Preconditions.checkState;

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
    private @Nullable Stencil stencil;

    Boundary decode(ConsumerRecord<byte[], byte[]> record) {
      try {
        if (stencil == null || !stencil.fits(record.value())) {
          stencil = new Stencil(record.value(), path -> true);
          checkState(stencil.fits(record.value()));
        }
        String status = stencil.text(stencil.gap("status"));
        if (!status.equals("BEGIN") && !status.equals("END")) {
          throw Envelope.refusal(
              record,
              "is neither a BEGIN nor an END. Let no transform change the connector's transaction"
                  + " events, and nothing else write to their topic.");
        }
        Map<String, Long> counts = new LinkedHashMap<>();
        for (JsonNode table : stencil.tree(stencil.gap("data_collections"))) {
          counts.put(table.path("data_collection").asText(), table.path("event_count").asLong());
        }
        return new Boundary(
            status.equals("BEGIN"),
            Transaction.idOf(stencil.text(stencil.gap("id"))),
            stencil.count(stencil.gap("ts_ms")),
            counts);
      } catch (IOException e) {
        throw Envelope.notJson(record, "value");
      }
    }
  }
}
