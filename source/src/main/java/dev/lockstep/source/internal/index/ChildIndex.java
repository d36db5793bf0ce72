package dev.lockstep.source.internal.index;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.lockstep.source.internal.connector.ForeignKey;
import dev.lockstep.source.internal.connector.Session;
import dev.lockstep.source.internal.connector.Store;
import dev.lockstep.source.internal.transform.Replica;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/** Finds the rows of a lake table that refer to a parent's row. For one thread at a time. */
public final class ChildIndex {
  /** See {@link Session#collate}. */
  public interface Collator {
    byte[] collate(String collation, String text) throws IOException;
  }

  /** Takes a row with the index's columns. It may change the index. */
  public interface Visitor {
    void visit(GenericRowData row) throws IOException;
  }

  private static final byte[] NOTHING = {};

  private final List<ForeignKey> keys;

  /** By the lake's key. */
  private final Store.Space rows;

  /** The number of a foreign key, its values, and then the key of a row that has them. */
  private final Store.Space links;

  private List<String> columns = List.of();
  private RowType type;
  private int[] positions = {};
  private int[] lakeKey = {};
  private int[][] referring = {};

  /** It keeps {@code columns}, which take in the lake's key and those of the foreign keys. */
  public ChildIndex(Store store, Replica replica, List<ForeignKey> keys, List<String> columns) {
    this.keys = keys;
    rows = store.create();
    links = store.create();
    type = replica.rowType();
    adopt(replica, columns);
  }

  public List<String> columns() {
    return columns;
  }

  /** Goes on with a later replica, unless that needs other entries. Returns whether it does. */
  public boolean follow(Replica replica, List<ForeignKey> nextKeys, List<String> nextColumns) {
    Function<List<ForeignKey>, List<List<List<String>>>> linked =
        some -> some.stream().map(key -> List.of(key.columns(), key.collations())).toList();
    boolean same =
        linked.apply(keys).equals(linked.apply(nextKeys))
            && (nextColumns.equals(columns)
                || nextColumns.equals(
                    Stream.concat(columns.stream(), Stream.of(Replica.RESCUED)).toList()));
    if (same) {
      adopt(replica, nextColumns);
    }
    return same;
  }

  /** Takes an upsert or a tombstone in the lake's layout. */
  public void apply(GenericRowData row, Collator collator) throws IOException {
    byte[] key = Tuples.pack(Tuples.of(row, type, lakeKey));
    byte[] old = rows.get(key);
    byte[] next =
        row.getRowKind() == RowKind.DELETE ? null : Tuples.pack(Tuples.of(row, type, positions));
    if (Arrays.equals(old, next)) {
      return;
    }
    if (old != null) {
      for (byte[] link : linksOf(rowOf(old), key, collator)) {
        links.delete(link);
      }
    }
    if (next == null) {
      rows.delete(key);
    } else {
      add(row, collator);
    }
  }

  /** Takes a row whose key it lacks. */
  public void add(GenericRowData row, Collator collator) throws IOException {
    byte[] key = Tuples.pack(Tuples.of(row, type, lakeKey));
    rows.put(key, Tuples.pack(Tuples.of(row, type, positions)));
    for (byte[] link : linksOf(row, key, collator)) {
      links.put(link, NOTHING);
    }
  }

  /**
   * Visits the rows that have some values in the columns of one of its foreign keys, a few at a
   * time.
   */
  public void visit(int foreignKey, byte[] @Nullable [] values, Collator collator, Visitor visitor)
      throws IOException {
    byte[] prefix = prefixOf(foreignKey, values, collator);
    for (byte[] from = prefix; prefix != null && from != null; ) {
      List<Map.Entry<byte[], byte[]>> found = links.scan(prefix, from);
      from = null;
      for (Map.Entry<byte[], byte[]> entry : found) {
        byte[] link = entry.getKey();
        from = Store.after(link);
        // An earlier visit may have changed the row, through a key that refers to its own table.
        if (links.get(link) != null) {
          visitor.visit(
              rowOf(
                  requireNonNull(rows.get(Arrays.copyOfRange(link, prefix.length, link.length)))));
        }
      }
    }
  }

  public void drop() {
    rows.drop();
    links.drop();
  }

  private void adopt(Replica replica, List<String> kept) {
    type = replica.rowType();
    columns = kept;
    positions = Tuples.positionsOf(kept, type);
    lakeKey = Tuples.positionsOf(replica.lake().primaryKey(), type);
    referring =
        keys.stream().map(key -> Tuples.positionsOf(key.columns(), type)).toArray(int[][]::new);
  }

  private GenericRowData rowOf(byte[] stored) {
    return Tuples.fill(
        new GenericRowData(type.getFieldCount()), type, positions, Tuples.unpack(stored));
  }

  private List<byte[]> linksOf(GenericRowData row, byte[] key, Collator collator)
      throws IOException {
    List<byte[]> found = new ArrayList<>();
    for (int i = 0; i < referring.length; i++) {
      byte[] prefix = prefixOf(i, Tuples.of(row, type, referring[i]), collator);
      if (prefix != null) {
        found.add(ArrayUtils.addAll(prefix, key));
      }
    }
    return found;
  }

  /** Null if a value is, since that refers to nothing. */
  private byte @Nullable [] prefixOf(int foreignKey, byte[] @Nullable [] values, Collator collator)
      throws IOException {
    byte[][] parts = new byte[values.length + 1][];
    parts[0] = new byte[] {(byte) foreignKey};
    for (int i = 0; i < values.length; i++) {
      byte[] value = values[i];
      if (value == null) {
        return null;
      }
      String collation = keys.get(foreignKey).collations().get(i);
      parts[i + 1] =
          collation.isEmpty() ? value : collator.collate(collation, new String(value, UTF_8));
    }
    return Tuples.pack(parts);
  }
}
