package dev.lockstep.mirror.internal.delta;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/** What the actions of a Delta log come to. */
final class DeltaState {
  /** The {@code add} actions, by their paths below the table's folder. */
  final SortedMap<String, JsonNode> files = new TreeMap<>();

  /** The protocol, the metadata and our {@code txn}. */
  private final SortedMap<String, JsonNode> singles = new TreeMap<>();

  static ObjectNode action(String kind, JsonNode content) {
    return JsonNodeFactory.instance.objectNode().set(kind, content);
  }

  JsonNode get(String kind) {
    return singles.getOrDefault(kind, MissingNode.getInstance());
  }

  void apply(JsonNode action) {
    for (Map.Entry<String, JsonNode> part : action.properties()) {
      JsonNode content = part.getValue();
      switch (part.getKey()) {
        case "add" -> files.put(content.path("path").asText(), content);
        case "remove" ->
            files.computeIfPresent(
                content.path("path").asText(),
                (path, add) -> vectorOf(add).equals(vectorOf(content)) ? null : add);
        case "protocol", "metaData", "txn" -> singles.put(part.getKey(), content);
        default -> {}
      }
    }
  }

  /** The actions of a checkpoint. It has no tombstones, which only a vacuum would need. */
  Stream<JsonNode> actions() {
    return Stream.concat(
        singles.entrySet().stream().map(single -> action(single.getKey(), single.getValue())),
        files.values().stream().map(add -> action("add", add)));
  }

  private static String vectorOf(JsonNode file) {
    return file.path("deletionVector").path("pathOrInlineDv").asText();
  }
}
