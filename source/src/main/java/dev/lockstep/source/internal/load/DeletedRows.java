package dev.lockstep.source.internal.load;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.lockstep.source.internal.connector.TextValues;
import dev.lockstep.source.internal.index.KeyIndex;
import dev.lockstep.source.internal.index.Tuples;
import dev.lockstep.source.internal.transform.Replica;
import dev.lockstep.source.internal.transform.Shard;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.RowReader;
import dev.lockstep.table.internal.schema.ColumnTypes;
import java.io.IOException;
import java.time.DateTimeException;
import java.util.Arrays;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * The rows that readers see and a load has not found. They go into its hold as deleted, with their
 * values by column name. One that its column's new type cannot hold is rescued.
 */
final class DeletedRows implements Reconciliation.Differences {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final byte[] UNRESCUED = {};

  private final Context context;
  private final TableStream stream;
  private final LakeRows.Source lake;
  private final Replica replica;
  private final @Nullable Replica earlier;
  private final KeyIndex keys;
  private final RowType type;
  private final int[] all;
  private final int deletedAt;

  DeletedRows(Context context, TableStream stream, LakeRows.Source lake) {
    this.context = context;
    this.stream = stream;
    this.lake = lake;
    replica = stream.table.replica();
    earlier = stream.table.earlier();
    keys = requireNonNull(stream.index.members());
    type = replica.rowType();
    all = IntStream.range(0, type.getFieldCount()).toArray();
    deletedAt = type.getFieldIndex(Replica.DELETED_AT);
  }

  @Override
  public void find(Work.Means means, Consumer<byte[]> found, BooleanSupplier cancelled)
      throws IOException {
    try (RowReader shown = lake.shown(means)) {
      if (shown == null) {
        return;
      }
      RowType old = shown.rowType();
      int[] sources =
          type.getFieldNames().stream().mapToInt(column -> sourceOf(column, old)).toArray();
      int[] key = Tuples.positionsOf(replica.lake().primaryKey(), type);
      for (RowData row = shown.next();
          row != null && !cancelled.getAsBoolean();
          row = shown.next()) {
        ObjectNode misfits = JSON.createObjectNode();
        GenericRowData kept = convert(row, old, sources, misfits);
        if ((earlier != null && !replica.hasKeyOf(earlier))
            || Arrays.stream(key).anyMatch(kept::isNullAt)) {
          requireLive(kept);
        } else if (keys.rowsOf(kept).isEmpty()) {
          if (!misfits.isEmpty() && !replica.rescues()) {
            found.accept(UNRESCUED);
            return;
          }
          if (replica.rescues()) {
            kept.setField(
                type.getFieldIndex(Replica.RESCUED),
                misfits.isEmpty() ? null : StringData.fromString(misfits.toString()));
          }
          found.accept(Tuples.pack(Tuples.of(kept, type, all)));
        }
      }
    }
  }

  @Override
  public void apply(byte[] difference) throws IOException {
    if (difference.length == 0) {
      // That starts the comparison anew.
      Alterations.beginRescuing(context, stream.table);
      return;
    }
    GenericRowData row =
        Tuples.fill(new GenericRowData(all.length), type, all, Tuples.unpack(difference));
    if (keys.rowsOf(row).isEmpty()) {
      if (row.isNullAt(deletedAt)) {
        row.setField(deletedAt, Versions.timeOf(stream.writer.transaction().micros()));
      }
      stream.writer.output().keepDeleted(row);
    }
  }

  /**
   * Where an old row has a column, or -1. A shard's may have had another type, and so another lake
   * column.
   */
  private int sourceOf(String column, RowType old) {
    int position = old.getFieldIndex(lake.inLake(column));
    return column.equals(Replica.RESCUED) || replica.newlyWithholds(column, earlier)
        ? -1
        : position >= 0 ? position : old.getFieldIndex(column);
  }

  private GenericRowData convert(RowData row, RowType old, int[] sources, ObjectNode misfits)
      throws IOException {
    int rescued = old.getFieldIndex(Replica.RESCUED);
    if (rescued >= 0 && !row.isNullAt(rescued)) {
      for (Map.Entry<String, JsonNode> value :
          JSON.readTree(row.getString(rescued).toString()).properties()) {
        if (!replica.newlyWithholds(value.getKey(), earlier)) {
          misfits.set(value.getKey(), value.getValue());
        }
      }
    }
    GenericRowData kept = new GenericRowData(all.length);
    for (int i : all) {
      if (sources[i] < 0 || row.isNullAt(sources[i])) {
        continue;
      }
      LogicalType from = old.getTypeAt(sources[i]);
      LogicalType to = type.getTypeAt(i).copy(true);
      Object value =
          requireNonNull(RowData.createFieldGetter(from, sources[i]).getFieldOrNull(row));
      try {
        kept.setField(
            i,
            ColumnTypes.holds(to, from)
                ? Shard.cast(value, from, to)
                : TextValues.parser(to).parse(TextValues.print(value, from).getBytes(UTF_8)));
      } catch (IllegalArgumentException
          | DateTimeException
          | ArithmeticException
          | LockstepException e) {
        misfits.put(type.getFields().get(i).getName(), TextValues.print(value, from));
      }
    }
    return kept;
  }

  /** Under another key, nothing tells which rows are gone, and a deleted one has no place. */
  private void requireLive(GenericRowData row) {
    if (!row.isNullAt(deletedAt)) {
      throw new LockstepException(
          "Source table %s has another key, which its deleted rows in %s lack. Copy those that you need elsewhere, and drop that table."
              .formatted(replica.table().name(), Shard.lakeTableOf(lake.target())));
    }
  }
}
