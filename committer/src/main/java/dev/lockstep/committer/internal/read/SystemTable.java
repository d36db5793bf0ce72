package dev.lockstep.committer.internal.read;

import dev.lockstep.committer.internal.state.PlacedRun;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.parquet.DataFile;
import java.io.IOException;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeParser;
import org.jspecify.annotations.Nullable;

/** The tables of the database {@code sys}, which describe the warehouse. */
public enum SystemTable {
  TIMELINE(
      "commit BIGINT",
      "instant STRING",
      "action STRING",
      "state STRING",
      "writer STRING",
      "time TIMESTAMP_LTZ(3)",
      "rows BIGINT",
      "position STRING",
      "tables ARRAY<STRING>") {
    @Override
    public void read(Timeline timeline, StateSnapshot snapshot, Consumer<RowData> rows)
        throws IOException {
      History.read(
          timeline,
          Integer.MAX_VALUE,
          line ->
              rows.accept(
                  row(
                      line.commit(),
                      line.instant(),
                      line.action().toString(),
                      line.state(),
                      line.writer(),
                      line.time(),
                      line.rows(),
                      line.source() == null ? null : line.source().position(),
                      new GenericArrayData(
                          line.tables().stream()
                              .map(table -> StringData.fromString(table.toString()))
                              .toArray()))));
    }
  },

  FILES(
      "table STRING",
      "path STRING",
      "bucket INT",
      "run STRING",
      "rows BIGINT",
      "bytes BIGINT",
      "tombstones BIGINT") {
    @Override
    public void read(Timeline timeline, StateSnapshot snapshot, Consumer<RowData> rows)
        throws IOException {
      for (TableName table : snapshot.tables()) {
        for (PlacedRun placed : snapshot.table(table).runs()) {
          for (DataFile file : placed.run().files()) {
            rows.accept(
                row(
                    table.toString(),
                    file.path(),
                    placed.run().bucket().index(),
                    placed.id().toString(),
                    file.rows(),
                    file.bytes(),
                    file.tombstones()));
          }
        }
      }
    }
  },

  TAGS("tag STRING", "commit BIGINT", "time TIMESTAMP_LTZ(3)") {
    @Override
    public void read(Timeline timeline, StateSnapshot snapshot, Consumer<RowData> rows)
        throws IOException {
      StateSnapshot.tags(snapshot.state())
          .forEach((tag, kept) -> rows.accept(row(tag, kept.commit(), kept.time())));
    }
  };

  public static final String DATABASE = "sys";

  @SuppressWarnings("ImmutableEnumChecker") // The list is unmodifiable.
  private final List<String> columns;

  SystemTable(String... columns) {
    this.columns = List.of(columns);
  }

  public abstract void read(Timeline timeline, StateSnapshot snapshot, Consumer<RowData> rows)
      throws IOException;

  public static List<String> names() {
    return Arrays.stream(values()).map(SystemTable::toString).toList();
  }

  public RowType rowType() {
    return new RowType(
        false,
        columns.stream()
            .map(column -> column.split(" "))
            .map(
                nameAndType ->
                    new RowType.RowField(
                        nameAndType[0],
                        LogicalTypeParser.parse(
                            nameAndType[1], SystemTable.class.getClassLoader())))
            .toList());
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }

  private static RowData row(@Nullable Object... values) {
    GenericRowData row = new GenericRowData(values.length);
    for (int i = 0; i < values.length; i++) {
      Object value = values[i];
      if (value instanceof String text) {
        value = StringData.fromString(text);
      } else if (value instanceof Instant time) {
        value = TimestampData.fromInstant(time);
      }
      row.setField(i, value);
    }
    return row;
  }
}
