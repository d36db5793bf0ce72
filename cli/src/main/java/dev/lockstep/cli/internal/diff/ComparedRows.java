package dev.lockstep.cli.internal.diff;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.lockstep.source.internal.connector.Connector;
import dev.lockstep.source.internal.connector.TableCopier;
import dev.lockstep.source.internal.transform.Projection;
import dev.lockstep.source.internal.transform.Replica;
import dev.lockstep.source.internal.transform.RowDigest;
import dev.lockstep.source.internal.transform.Shard;
import java.io.IOException;
import java.time.DateTimeException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * Puts the rows of both sides into one form. Values are compared as they are printed, which tells
 * all apart.
 */
final class ComparedRows {
  private static final ObjectMapper JSON = new ObjectMapper();

  /** The columns that the transform gives, with the lake's types. */
  final RowType type;

  private final SortedDigests digests;
  private final Connector connector;
  private final Projection projection;
  private final List<String> key;
  private final Function<RowData, List<@Nullable Object>> printed;

  /** For a multiset, whose tombstones have only its digests. */
  private final @Nullable Replica multiset;

  private final @Nullable RowDigest digest;

  ComparedRows(
      SortedDigests digests,
      Connector connector,
      Projection projection,
      RowType type,
      List<String> key,
      @Nullable Replica multiset) {
    this.digests = digests;
    this.connector = connector;
    this.projection = projection;
    this.type = type;
    this.key = key;
    this.multiset = multiset;
    printed = PrintedValues.ofRows(type);
    digest = multiset == null ? null : new RowDigest(multiset);
  }

  /** Takes the values of {@link TableCopier.PlainRows}. */
  void addSource(@Nullable Object[] values) throws IOException {
    List<String> rescued = new ArrayList<>();
    ObjectNode named = JSON.createObjectNode();
    for (int i = 0; i < values.length; i++) {
      String column = type.getFields().get(i).getName();
      if (values[i] instanceof String text) {
        values[i] = key.contains(column) ? inKey(column, text, type.getTypeAt(i)) : null;
        if (values[i] == null) {
          rescued.add(text);
          named.put(column, text);
        }
      }
    }
    add(
        SortedDigests.Side.SOURCE,
        GenericRowData.of(values),
        rescued,
        named.isEmpty() ? null : named.toString());
  }

  /**
   * Takes a row that has the compared columns first, and then {@link Replica#RESCUED} if the table
   * has that.
   */
  void addLake(SortedDigests.Side side, RowData row) throws IOException {
    int last = type.getFieldCount();
    String json =
        row.getArity() > last && !row.isNullAt(last) ? row.getString(last).toString() : null;
    List<String> rescued = new ArrayList<>();
    if (json != null) {
      // The names are those that the columns had when the row was written.
      JSON.readTree(json).forEach(text -> rescued.add(text.asText()));
    }
    add(side, row, rescued, json);
  }

  /** Takes the key of a multiset's row that has changed. */
  void addChange(byte[] rowKey) throws IOException {
    digests.add(
        SortedDigests.Side.CHANGE, HexFormat.of().formatHex(rowKey, 0, RowDigest.BYTES), "", "");
  }

  private @Nullable Object inKey(String column, String text, LogicalType own) {
    try {
      return connector
          .keyParser(requireNonNull(requireNonNull(projection.output(column)).column()), own)
          .parse(text.getBytes(UTF_8));
    } catch (IllegalArgumentException | DateTimeException | ArithmeticException e) {
      return null;
    }
  }

  private void add(
      SortedDigests.Side side, RowData row, List<String> rescued, @Nullable String json)
      throws IOException {
    List<@Nullable Object> values = printed.apply(row);
    Map<String, @Nullable Object> named = new LinkedHashMap<>();
    (key.isEmpty() ? type.getFieldNames() : key)
        .forEach(column -> named.put(column, values.get(type.getFieldIndex(column))));
    String shown = JSON.writeValueAsString(named);
    String whole = JSON.writeValueAsString(List.of(values, rescued.stream().sorted().toList()));
    digests.add(
        side,
        multiset != null ? digestOf(multiset, row, json) : key.isEmpty() ? whole : shown,
        shown,
        whole);
  }

  private String digestOf(Replica replica, RowData row, @Nullable String json) {
    RowType lake = replica.rowType();
    GenericRowData spread = new GenericRowData(lake.getFieldCount());
    for (int i = 0; i < type.getFieldCount(); i++) {
      int position = lake.getFieldIndex(type.getFields().get(i).getName());
      spread.setField(
          position,
          Shard.cast(
              RowData.createFieldGetter(type.getTypeAt(i), i).getFieldOrNull(row),
              type.getTypeAt(i),
              lake.getTypeAt(position)));
    }
    if (replica.rescues()) {
      spread.setField(lake.getFieldIndex(Replica.RESCUED), StringData.fromString(json));
    }
    return HexFormat.of().formatHex(requireNonNull(digest).of(spread));
  }
}
