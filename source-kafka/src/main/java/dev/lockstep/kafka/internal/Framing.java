package dev.lockstep.kafka.internal;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.util.Arrays;

/**
 * Where the payload is in a topic's keys or values. A schema is several times the size of its
 * payload and seldom changes, so its bytes are compared and not parsed.
 */
final class Framing {

  /** All that comes before the payload; nothing if there is no schema. */
  private final byte[] head;

  /** Takes any JSON object. */
  Framing(byte[] example) throws IOException {
    try (JsonParser json = Json.MAPPER.createParser(example)) {
      json.nextToken();
      boolean framed = "schema".equals(json.nextFieldName());
      if (framed) {
        json.nextToken();
        json.skipChildren();
        framed =
            "payload".equals(json.nextFieldName()) && json.nextToken() == JsonToken.START_OBJECT;
      }
      head = Arrays.copyOf(example, framed ? (int) json.currentTokenLocation().getByteOffset() : 0);
    }
  }

  boolean hasSchema() {
    return head.length > 0;
  }

  /**
   * False if the bytes have another schema. One that has newly come may only show in the payload.
   */
  boolean fits(byte[] bytes) {
    return bytes.length >= head.length
        && Arrays.equals(bytes, 0, head.length, head, 0, head.length);
  }

  /** At the start of the payload of bytes that fit. */
  JsonParser open(byte[] bytes) throws IOException {
    JsonParser json =
        Json.MAPPER.getFactory().createParser(bytes, head.length, bytes.length - head.length);
    json.nextToken();
    return json;
  }
}
