package dev.lockstep.mirror.internal.delta;

import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.lockstep.mirror.internal.image.DeletionVector;
import dev.lockstep.mirror.internal.image.LiveFile;
import dev.lockstep.table.internal.storage.Storage;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.HexFormat;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A table's deletion vectors, one to a file. Delta names such a file by a UUID: ours has the commit
 * in its high half, and the mask's digest in its low half.
 */
record Vectors(Storage storage, String tableFolder) {
  private static final String PREFIX = "vectors";
  private static final Pattern NAME = Pattern.compile("deletion_vector_([0-9a-f-]{36})\\.bin");
  private static final byte FILE_VERSION = 1;

  /** The digits of Z85, in which the log spells a UUID: five for every four bytes. */
  private static final String DIGITS =
      "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";

  /** Whether an {@code add} action hides just the rows that a file's mask does. */
  static boolean matches(JsonNode add, LiveFile file) {
    JsonNode vector = add.path("deletionVector");
    return file.dead() == 0
        ? vector.isMissingNode()
        : vector
            .path("pathOrInlineDv")
            .asText()
            .endsWith(spell(HexFormat.fromHexDigitsToLong(file.digest())));
  }

  /** Stores a file's mask, and returns its descriptor. */
  ObjectNode write(long commit, LiveFile file) throws IOException {
    UUID id = new UUID(commit, HexFormat.fromHexDigitsToLong(file.digest()));
    byte[] vector = DeletionVector.encode(file.mask().get());
    storage.replace(
        folder() + "/deletion_vector_" + id + ".bin",
        ByteBuffer.allocate(1 + vector.length).put(FILE_VERSION).put(vector).array());
    return JsonNodeFactory.instance
        .objectNode()
        .put("storageType", "u")
        .put("pathOrInlineDv", reference(id))
        .put("offset", 1)
        .put("sizeInBytes", vector.length - DeletionVector.FRAME_BYTES)
        .put("cardinality", file.dead());
  }

  /** Deletes those from before a commit, apart from the ones that some {@code add} actions have. */
  void deleteBefore(long commit, Collection<? extends JsonNode> adds) throws IOException {
    Set<String> listed =
        adds.stream()
            .map(add -> add.path("deletionVector").path("pathOrInlineDv").asText())
            .collect(toSet());
    for (String name : storage.list(folder())) {
      Matcher own = NAME.matcher(name);
      if (own.matches()) {
        UUID id = UUID.fromString(own.group(1));
        if (id.getMostSignificantBits() < commit && !listed.contains(reference(id))) {
          storage.delete(folder() + "/" + name);
        }
      }
    }
  }

  private String folder() {
    return tableFolder + "/" + PREFIX;
  }

  private static String reference(UUID id) {
    return PREFIX + spell(id.getMostSignificantBits()) + spell(id.getLeastSignificantBits());
  }

  static String spell(long bits) {
    char[] digits = new char[10];
    for (int half = 0; half < 2; half++) {
      long word = half == 0 ? bits >>> Integer.SIZE : bits & 0xffff_ffffL;
      for (int place = 4; place >= 0; place--) {
        digits[5 * half + place] = DIGITS.charAt((int) (word % DIGITS.length()));
        word /= DIGITS.length();
      }
    }
    return new String(digits);
  }
}
