package dev.lockstep.kafka.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.primitives.Bytes;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Base64;
import java.util.BitSet;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Finds the values that Debezium sends in place of a large one that an update has not changed. */
final class Placeholders {
  private final Set<ByteBuffer> cells = new HashSet<>();

  /** Each cell's length and first byte, which rule nearly all others out. */
  private final BitSet outlines = new BitSet();

  Placeholders(String placeholder) {
    byte[] bytes = placeholder.getBytes(UTF_8);
    List<JsonNode> structures = new ArrayList<>();
    for (String text :
        List.of(
            placeholder,
            Base64.getEncoder().encodeToString(bytes),
            Base64.getUrlEncoder().encodeToString(bytes),
            HexFormat.of().formatHex(bytes))) {
      add(text);
      structures.add(Json.MAPPER.createArrayNode().add(text));
    }
    structures.add(Json.MAPPER.createArrayNode().add(UUID.nameUUIDFromBytes(bytes).toString()));
    structures.add(Json.MAPPER.createObjectNode().put(placeholder, placeholder));
    structures.add(
        Json.MAPPER.valueToTree(Bytes.asList(bytes).stream().map(String::valueOf).toList()));
    structures.forEach(structure -> add(structure.toString()));
  }

  boolean areIn(byte[] @Nullable [] row) {
    for (byte[] cell : row) {
      if (isOne(cell)) {
        return true;
      }
    }
    return false;
  }

  /** Takes them out of a row, and returns their positions if it had any. */
  @Nullable BitSet remove(byte[] @Nullable [] row) {
    BitSet found = null;
    for (int i = 0; i < row.length; i++) {
      if (isOne(row[i])) {
        found = found != null ? found : new BitSet();
        found.set(i);
        row[i] = null;
      }
    }
    return found;
  }

  private boolean isOne(byte @Nullable [] cell) {
    return cell != null && outlines.get(outlineOf(cell)) && cells.contains(ByteBuffer.wrap(cell));
  }

  private static int outlineOf(byte[] cell) {
    return cell.length == 0 ? 0 : (cell.length & 0xff) << Byte.SIZE | (cell[0] & 0xff);
  }

  private void add(String cell) {
    byte[] bytes = cell.getBytes(UTF_8);
    cells.add(ByteBuffer.wrap(bytes));
    outlines.set(outlineOf(bytes));
  }
}
