package dev.lockstep.cli.internal.diff;

import dev.lockstep.source.internal.connector.Session;
import dev.lockstep.source.internal.connector.SourceTable;
import dev.lockstep.source.internal.connector.TableCopier;
import dev.lockstep.source.internal.transform.Computation;
import dev.lockstep.source.internal.transform.HashSecret;
import dev.lockstep.source.internal.transform.Projection;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * A source table's rows as its transform has them, with the values of {@link
 * TableCopier.PlainRows}.
 */
final class ShapedRows {
  private final TableCopier.PlainRows plain;
  private final List<Projection.Output> outputs;
  private final List<@Nullable Computation> computations = new ArrayList<>();
  private final @Nullable Computation filter;

  /** By position in the source, where a plain row has the column. */
  private final int[] places;

  /** The same by position among the outputs. */
  private final int[] copies;

  /** {@code lake} has the types of the projection's outputs. */
  ShapedRows(
      Session session, SourceTable source, Projection projection, RowType lake, HashSecret secret)
      throws IOException {
    outputs = projection.outputs();
    Map<String, LogicalType> read = new LinkedHashMap<>();
    for (int i = 0; i < outputs.size(); i++) {
      SourceTable.Column column = outputs.get(i).column();
      if (column != null) {
        read.put(column.name(), lake.getTypeAt(i));
      }
      computations.add(Computation.of(source, outputs.get(i), secret));
    }
    projection
        .read()
        .forEach(column -> read.putIfAbsent(column.name(), projection.inputTypeOf(column)));
    RowType type =
        RowType.of(read.values().toArray(LogicalType[]::new), read.keySet().toArray(String[]::new));
    filter = Computation.ofFilter(source, projection, secret);
    places =
        source.columns().stream().mapToInt(column -> type.getFieldIndex(column.name())).toArray();
    copies =
        outputs.stream()
            .map(Projection.Output::column)
            .mapToInt(column -> column == null ? -1 : type.getFieldIndex(column.name()))
            .toArray();
    plain = session.copier().readPlainly(source, type);
  }

  /** Null after the last. */
  @Nullable Object @Nullable [] next() throws IOException {
    for (@Nullable Object[] row = plain.next(); row != null; row = plain.next()) {
      Computation.Values values = valuesOf(row);
      if (filter == null || filter.holds(values)) {
        @Nullable Object[] shaped = new Object[outputs.size()];
        for (int i = 0; i < shaped.length; i++) {
          Computation computation = computations.get(i);
          shaped[i] = computation == null ? row[copies[i]] : computation.on(values);
        }
        return shaped;
      }
    }
    return null;
  }

  private Computation.Values valuesOf(@Nullable Object[] row) {
    return position -> {
      if (row[places[position]] instanceof String) {
        throw new IllegalArgumentException("It does not fit.");
      }
      return row[places[position]];
    };
  }
}
