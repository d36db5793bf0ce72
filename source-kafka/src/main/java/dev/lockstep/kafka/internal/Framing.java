package dev.lockstep.kafka.internal;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;

/**
 * Where the payload is in a topic's keys or values. A schema is several times the size of its
 * payload and seldom changes, so its bytes are compared and not parsed.
 */
final class Framing {

  /** All that comes before the payload, and after it; nothing if it stands alone. */
  private final byte[] head;

  private final byte[] tail;
  private final boolean hasSchema;

  /** Takes any JSON object. */
  Framing(byte[] example) throws IOException {
    int start = 0;
    int end = example.length;
    try (JsonParser json = Json.MAPPER.createParser(example)) {
      json.nextToken();
      Set<String> names = new HashSet<>();
      for (String name = json.nextFieldName(); name != null; name = json.nextFieldName()) {
        names.add(name);
        boolean isPayload = json.nextToken() == JsonToken.START_OBJECT && name.equals("payload");
        start = isPayload ? (int) json.currentTokenLocation().getByteOffset() : start;
        json.skipChildren();
        end = isPayload ? (int) json.currentLocation().getByteOffset() : end;
      }
      boolean framed = names.equals(Set.of("schema", "payload"));
      head = Arrays.copyOf(example, framed ? start : 0);
      tail = Arrays.copyOfRange(example, framed ? end : example.length, example.length);
      hasSchema = framed && Json.MAPPER.readTree(example).hasNonNull("schema");
    }
  }

  boolean hasSchema() {
    return hasSchema;
  }

  /**
   * False if the bytes have another schema. One that has newly come may only show in the payload.
   */
  boolean fits(byte[] bytes) {
    return bytes.length >= head.length + tail.length
        && Arrays.equals(bytes, 0, head.length, head, 0, head.length)
        && Arrays.equals(bytes, bytes.length - tail.length, bytes.length, tail, 0, tail.length);
  }

  /** At the start of the payload of bytes that fit. */
  JsonParser open(byte[] bytes) throws IOException {
    JsonParser json =
        Json.MAPPER.getFactory().createParser(bytes, head.length, bytes.length - head.length);
    json.nextToken();
    return json;
  }
}
