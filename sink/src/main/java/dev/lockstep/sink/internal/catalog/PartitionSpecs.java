package dev.lockstep.sink.internal.catalog;

import static java.util.stream.Collectors.groupingBy;

import dev.lockstep.committer.internal.read.VisibleTable;
import dev.lockstep.committer.internal.state.PlacedRun;
import dev.lockstep.table.RowReader;
import dev.lockstep.table.internal.scan.Partitions;
import dev.lockstep.table.internal.scan.StoredFilter;
import dev.lockstep.table.internal.schema.TableLayout;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.catalog.CatalogPartitionSpec;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.conversion.DataStructureConverters;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** A table's partitions as SQL shows them. A partition is there as long as it has a row. */
final class PartitionSpecs {
  private PartitionSpecs() {}

  /** Reads the first row of each partition that has the given values. */
  static List<CatalogPartitionSpec> matching(VisibleTable table, CatalogPartitionSpec values)
      throws IOException {
    TableLayout layout = table.layout();
    List<String> columns = layout.schema().names(layout.schema().partition());
    Predicate<String> wanted =
        Partitions.matching(layout, Partitions.filtersOf(layout, values.getPartitionSpec()));
    SortedMap<String, List<PlacedRun>> partitions =
        table.runs().stream()
            .collect(
                groupingBy(
                    run -> run.run().bucket().partition(), TreeMap::new, Collectors.toList()));
    partitions.keySet().removeIf(wanted.negate());
    List<CatalogPartitionSpec> specs = new ArrayList<>();
    for (List<PlacedRun> runs : partitions.values()) {
      try (RowReader rows = table.open(layout, runs, columns, List.of())) {
        RowData row = rows.next();
        if (row != null) {
          specs.add(describe(row, rows.rowType()));
        }
      }
    }
    return specs;
  }

  private static CatalogPartitionSpec describe(RowData row, RowType type) {
    Map<String, @Nullable String> values = new LinkedHashMap<>();
    for (int i = 0; i < type.getFieldCount(); i++) {
      Object value =
          DataStructureConverters.getConverter(DataTypes.of(type.getTypeAt(i)))
              .toExternalOrNull(
                  RowData.createFieldGetter(type.getTypeAt(i), i).getFieldOrNull(row));
      values.put(type.getFieldNames().get(i), value == null ? null : StoredFilter.textOf(value));
    }
    return new CatalogPartitionSpec(values);
  }
}
