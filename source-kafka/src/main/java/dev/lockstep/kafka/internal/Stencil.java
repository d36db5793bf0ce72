package dev.lockstep.kafka.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonStreamContext;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The bytes of one JSON record, with gaps for the values that vary. Most of a record is its schema
 * and its names, which the next record repeats. Comparing those is several times faster than
 * parsing them.
 */
final class Stencil {
  /** The gap of a value that the example lacks. It reads as null. */
  static final int ABSENT = -1;

  private static final byte[] NULL = "null".getBytes(UTF_8);

  /** What comes before each gap, and after the last. */
  private final byte[][] fixed;

  /** Of each gap, from the payload on. */
  private final List<List<String>> paths = new ArrayList<>();

  // The record that has fitted last, and its values in the gaps.
  private byte[] record;
  private final int[] starts;
  private final int[] ends;

  /** Whether a value needs no parser: it is no structure, and has only ASCII without escapes. */
  private final boolean[] simple;

  /** {@code varies} is asked of the path to each field of the example's payload. */
  Stencil(byte[] example, Predicate<List<String>> varies) throws IOException {
    record = example;
    JsonNode tree = Json.MAPPER.readTree(example);
    boolean framed = !Json.payloadOf(tree).equals(tree);
    List<byte[]> runs = new ArrayList<>();
    int from = 0;
    try (JsonParser json = Json.MAPPER.createParser(example)) {
      while (json.nextToken() != null) {
        List<String> path =
            json.hasToken(JsonToken.FIELD_NAME) ? pathOf(json.getParsingContext()) : List.of();
        if (framed) {
          path =
              path.size() > 1 && path.get(0).equals("payload")
                  ? path.subList(1, path.size())
                  : List.of();
        }
        if (!path.isEmpty() && varies.test(path)) {
          json.nextToken();
          int start = (int) json.currentTokenLocation().getByteOffset();
          json.skipChildren();
          runs.add(Arrays.copyOfRange(example, from, start));
          paths.add(path);
          int end = endOfSimple(example, start);
          from = end >= 0 ? end : endOfOther(example, start);
        }
      }
    }
    runs.add(Arrays.copyOfRange(example, from, example.length));
    fixed = runs.toArray(byte[][]::new);
    starts = new int[paths.size()];
    ends = new int[paths.size()];
    simple = new boolean[paths.size()];
  }

  int gap(String... path) {
    return paths.indexOf(List.of(path));
  }

  /** The first of an object's fields that it has a gap for, or {@link #ABSENT}. */
  int firstGap(String object, String... names) {
    return Arrays.stream(names)
        .mapToInt(name -> gap(object, name))
        .filter(gap -> gap != ABSENT)
        .findFirst()
        .orElse(ABSENT);
  }

  /** The names of an object's gaps, which follow each other. */
  List<String> namesIn(String object) {
    return paths.stream()
        .filter(path -> path.size() == 2 && path.get(0).equals(object))
        .map(path -> path.get(1))
        .toList();
  }

  /** Whether a record differs from the example only in the gaps. If so, its values can be read. */
  boolean fits(byte[] bytes) throws IOException {
    int at = 0;
    for (int gap = 0; ; gap++) {
      byte[] run = fixed[gap];
      if (bytes.length - at < run.length
          || !Arrays.equals(bytes, at, at + run.length, run, 0, run.length)) {
        return false;
      }
      at += run.length;
      if (gap == starts.length || at == bytes.length) {
        record = bytes;
        return gap == starts.length && at == bytes.length;
      }
      starts[gap] = at;
      int end = endOfSimple(bytes, at);
      simple[gap] = end >= 0;
      at = ends[gap] = end >= 0 ? end : endOfOther(bytes, at);
    }
  }

  boolean isNull(int gap) {
    return gap == ABSENT
        || (record[starts[gap]] == 'n'
            && Arrays.equals(record, starts[gap], ends[gap], NULL, 0, NULL.length));
  }

  byte @Nullable [] cell(int gap, Encoding encoding) throws IOException {
    if (isNull(gap)) {
      return null;
    }
    if (!simple[gap]) {
      try (JsonParser json = open(record, starts[gap])) {
        return encoding.read(json);
      }
    }
    return record[starts[gap]] == '"'
        ? encoding.ofText(Arrays.copyOfRange(record, starts[gap] + 1, ends[gap] - 1))
        : encoding.ofNumber(Arrays.copyOfRange(record, starts[gap], ends[gap]));
  }

  /** Empty for null. */
  String text(int gap) throws IOException {
    byte[] cell = cell(gap, new Encoding.Plain());
    return cell == null ? "" : new String(cell, UTF_8);
  }

  /** A count, which may be in quotes; 0 for anything else. */
  long count(int gap) {
    if (gap == ABSENT) {
      return 0;
    }
    int quote = record[starts[gap]] == '"' ? 1 : 0;
    long count = 0;
    for (int i = starts[gap] + quote; i < ends[gap] - quote; i++) {
      if (record[i] < '0' || record[i] > '9') {
        return 0;
      }
      count = 10 * count + record[i] - '0';
    }
    return count;
  }

  JsonNode tree(int gap) throws IOException {
    return isNull(gap)
        ? MissingNode.getInstance()
        : Json.MAPPER.readTree(record, starts[gap], ends[gap] - starts[gap]);
  }

  /** Negative if the value is not {@link #simple}. */
  private static int endOfSimple(byte[] bytes, int start) {
    int end = start + 1;
    if (bytes[start] == '"') {
      while (end < bytes.length && bytes[end] != '"' && bytes[end] != '\\' && bytes[end] >= ' ') {
        end++;
      }
      return end < bytes.length && bytes[end] == '"' ? end + 1 : -1;
    }
    while (end < bytes.length && bytes[end] > ' ' && bytes[end] != ',' && bytes[end] != '}') {
      end++;
    }
    return bytes[start] == '{' || bytes[start] == '[' ? -1 : end;
  }

  private static int endOfOther(byte[] bytes, int start) throws IOException {
    if (bytes[start] == '"') {
      int end = start + 1;
      while (end < bytes.length && bytes[end] != '"') {
        end += bytes[end] == '\\' ? 2 : 1;
      }
      return Math.min(end + 1, bytes.length);
    }
    try (JsonParser json = open(bytes, start)) {
      return start + (int) json.skipChildren().currentLocation().getByteOffset();
    }
  }

  private static JsonParser open(byte[] bytes, int start) throws IOException {
    JsonParser json = Json.MAPPER.createParser(bytes, start, bytes.length - start);
    json.nextToken();
    return json;
  }

  private static List<String> pathOf(JsonStreamContext context) {
    List<String> path = new ArrayList<>();
    for (; !context.inRoot(); context = context.getParent()) {
      path.add(0, String.valueOf(context.getCurrentName()));
    }
    return path;
  }
}
