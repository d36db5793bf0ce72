package dev.lockstep.source.internal.index;

import static java.util.Objects.requireNonNull;

import dev.lockstep.source.internal.connector.Store;
import dev.lockstep.source.internal.transform.Mode;
import dev.lockstep.source.internal.transform.Replica;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;

/**
 * The keys that a lake table has, each with the other values of its tombstone, and when it was
 * deleted if it stays. A key has several such rows only while a load has left it in several
 * partitions.
 */
public final class KeyIndex {
  /** It may change the index. */
  public interface Visitor {
    void visit(GenericRowData key) throws IOException;
  }

  private final Store.Space keys;
  private RowType type;
  private int[] key = {};
  private int[] others = {};

  public KeyIndex(Store store, Replica replica) {
    keys = store.create();
    type = replica.rowType();
    follow(replica);
  }

  /** The columns that it keeps. */
  public static List<String> columnsOf(Replica replica) {
    return Stream.concat(
            replica.decidingColumns().stream(),
            replica.mode() == Mode.SOFT_DELETE ? Stream.of(Replica.DELETED_AT) : Stream.empty())
        .toList();
  }

  /** The table has other columns, and the same key. */
  public void follow(Replica replica) {
    List<String> own = replica.lake().primaryKey();
    type = replica.rowType();
    key = Tuples.positionsOf(own, type);
    others =
        Tuples.positionsOf(
            columnsOf(replica).stream().filter(column -> !own.contains(column)).toList(), type);
  }

  /** Takes a row of the lake, beside the others of its key. */
  public void learn(GenericRowData row) {
    byte[] packed = pack(row, key);
    byte[] own = Tuples.pack(pack(row, others));
    keys.put(packed, others.length == 0 ? own : ArrayUtils.addAll(own, keys.get(packed)));
  }

  /** Takes an upsert as the only row of its key, or a tombstone. */
  public void apply(GenericRowData row) {
    if (row.getRowKind() == RowKind.DELETE) {
      keys.delete(pack(row, key));
    } else {
      keys.put(pack(row, key), Tuples.pack(pack(row, others)));
    }
  }

  /**
   * The lake's rows of another's key, with only the {@linkplain #columnsOf columns} that it keeps.
   */
  public List<GenericRowData> rowsOf(GenericRowData row) {
    byte[] stored = keys.get(pack(row, key));
    List<GenericRowData> rows = new ArrayList<>();
    for (byte[] cells : stored == null ? new byte[0][] : Tuples.unpack(stored)) {
      GenericRowData found =
          Tuples.fill(
              new GenericRowData(type.getFieldCount()),
              type,
              others,
              Tuples.unpack(requireNonNull(cells)));
      Arrays.stream(key).forEach(position -> found.setField(position, row.getField(position)));
      rows.add(found);
    }
    return rows;
  }

  /** Visits a tombstone for each key. */
  public void visit(Visitor visitor) throws IOException {
    for (Map.Entry<byte[], byte[]> entry : keys.entries()) {
      visitor.visit(
          Tuples.fill(
              new GenericRowData(RowKind.DELETE, type.getFieldCount()),
              type,
              key,
              Tuples.unpack(entry.getKey())));
    }
  }

  public void drop() {
    keys.drop();
  }

  private byte[] pack(GenericRowData row, int[] positions) {
    return Tuples.pack(Tuples.of(row, type, positions));
  }
}
