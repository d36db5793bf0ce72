package dev.lockstep.source.internal.load;

import dev.lockstep.source.internal.index.Tuples;
import dev.lockstep.source.internal.transform.Shard;
import dev.lockstep.table.Filter;
import dev.lockstep.table.RowReader;
import dev.lockstep.table.TableName;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * Some columns of a target's rows in the lake, each row in the layout that the target has for the
 * pipeline.
 */
final class LakeRows implements Closeable {
  /** A target, as any thread may read it. */
  record Source(TableName target, @Nullable Shard shard) {
    LakeRows open(Work.Means means, RowType layout, List<String> columns, List<Filter> filters)
        throws IOException {
      return new LakeRows(
          means.lake(
              Shard.lakeTableOf(target),
              columns.stream().map(this::inLake).toList(),
              within(filters)),
          layout,
          columns);
    }

    /**
     * Sets some of a row's positions to the values that the lake has under {@code origin}'s key.
     * Returns whether it has that key.
     */
    boolean fill(
        Work.Means means,
        RowType layout,
        List<String> key,
        GenericRowData origin,
        GenericRowData row,
        BitSet positions)
        throws IOException {
      int[] keyPositions = Tuples.positionsOf(key, layout);
      byte[] wanted = Tuples.pack(Tuples.of(origin, layout, keyPositions));
      List<Filter> filters = new ArrayList<>();
      for (int position : keyPositions) {
        Object value = origin.getField(position);
        Object plain =
            value instanceof StringData text
                ? text.toString()
                : value instanceof DecimalData decimal ? decimal.toBigDecimal() : value;
        if (plain != null
            && layout
                .getTypeAt(position)
                .isAnyOf(
                    LogicalTypeFamily.EXACT_NUMERIC,
                    LogicalTypeFamily.CHARACTER_STRING,
                    LogicalTypeFamily.BINARY_STRING)) {
          filters.add(Filter.equalTo(layout.getFieldNames().get(position), plain));
        }
      }
      try (LakeRows rows = open(means, layout, layout.getFieldNames(), filters)) {
        for (GenericRowData found = rows.next(); found != null; found = rows.next()) {
          if (Arrays.equals(wanted, Tuples.pack(Tuples.of(found, layout, keyPositions)))) {
            int[] gaps = positions.stream().toArray();
            Tuples.fill(row, layout, gaps, Tuples.of(found, layout, gaps));
            return true;
          }
        }
      }
      return false;
    }

    /** See {@link Work.Means#shown}. */
    @Nullable RowReader shown(Work.Means means) throws IOException {
      return means.shown(Shard.lakeTableOf(target), within(List.of()));
    }

    String inLake(String column) {
      return shard == null ? column : shard.columns().getOrDefault(column, column);
    }

    private List<Filter> within(List<Filter> filters) {
      return Stream.concat(
              filters.stream()
                  .map(
                      filter ->
                          new Filter(inLake(filter.column()), filter.comparison(), filter.value())),
              Stream.ofNullable(shard).map(own -> Filter.equalTo(Shard.SOURCE, own.label())))
          .toList();
    }
  }

  private final RowReader rows;
  private final RowType layout;
  private final int[] positions;
  private final RowData.FieldGetter[] getters;

  private LakeRows(RowReader rows, RowType layout, List<String> columns) {
    this.rows = rows;
    this.layout = layout;
    positions = Tuples.positionsOf(columns, layout);
    getters = new RowData.FieldGetter[positions.length];
    Arrays.setAll(
        getters, i -> RowData.createFieldGetter(rows.rowType().getTypeAt(i).copy(true), i));
  }

  /** Null after the last. Its values are valid until the next call. */
  @Nullable GenericRowData next() throws IOException {
    RowData read = rows.next();
    if (read == null) {
      return null;
    }
    GenericRowData row = new GenericRowData(layout.getFieldCount());
    for (int i = 0; i < positions.length; i++) {
      row.setField(
          positions[i],
          Shard.cast(
              getters[i].getFieldOrNull(read),
              rows.rowType().getTypeAt(i),
              layout.getTypeAt(positions[i])));
    }
    return row;
  }

  @Override
  public void close() throws IOException {
    rows.close();
  }
}
