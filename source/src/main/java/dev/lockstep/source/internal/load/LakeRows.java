package dev.lockstep.source.internal.load;

import dev.lockstep.source.internal.index.Tuples;
import dev.lockstep.source.internal.transform.Shard;
import dev.lockstep.table.Filter;
import dev.lockstep.table.RowReader;
import dev.lockstep.table.TableName;
import java.io.Closeable;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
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
