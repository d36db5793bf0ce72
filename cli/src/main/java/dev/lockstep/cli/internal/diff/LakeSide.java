package dev.lockstep.cli.internal.diff;

import static java.util.stream.Collectors.toSet;

import dev.lockstep.committer.internal.read.VisibleTable;
import dev.lockstep.committer.internal.state.PlacedRun;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.source.internal.connector.SourceTable;
import dev.lockstep.source.internal.transform.HistoryLayout;
import dev.lockstep.source.internal.transform.Mode;
import dev.lockstep.source.internal.transform.Projection;
import dev.lockstep.source.internal.transform.Replica;
import dev.lockstep.source.internal.transform.Shard;
import dev.lockstep.source.internal.transform.TableMapping;
import dev.lockstep.table.Filter;
import dev.lockstep.table.RowReader;
import dev.lockstep.table.internal.scan.TableReader;
import dev.lockstep.table.internal.schema.ColumnTypes;
import dev.lockstep.table.internal.schema.Field;
import dev.lockstep.table.internal.schema.Schema;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.utils.ProjectedRowData;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/**
 * The rows that a lake table has of one source table now: none that is deleted, another shard's or
 * an older version.
 */
final class LakeSide {
  final VisibleTable table;

  private final TableMapping mapping;
  private final @Nullable Shard shard;
  private final boolean history;

  LakeSide(VisibleTable table, TableMapping mapping, @Nullable Shard shard, boolean history) {
    this.table = table;
    this.mapping = mapping;
    this.shard = shard;
    this.history = history;
  }

  /** By its name in the source table's transform. */
  Optional<Field> field(String column) {
    return Optional.ofNullable(shard == null ? column : shard.columns().get(column))
        .flatMap(table.layout().schema()::field);
  }

  /** Why the rows of the two cannot be compared, if they cannot. */
  Optional<String> unlike(SourceTable source) {
    Projection projection = mapping.project(source);
    List<String> columns =
        projection.outputs().stream()
            .filter(
                output ->
                    field(output.name())
                        .filter(
                            field ->
                                ColumnTypes.holds(
                                    field.type().copy(true), projection.typeOf(output)))
                        .isEmpty())
            .map(Projection.Output::name)
            .toList();
    if (!columns.isEmpty()) {
      return Optional.of("the lake lacks the columns %s, or has other types".formatted(columns));
    }
    Schema stored = table.layout().schema();
    Set<String> key = new HashSet<>(stored.names(stored.key()));
    if (shard != null) {
      key.remove(Shard.SOURCE);
    }
    Set<String> wanted =
        mapping.lakeKeyOf(source).stream()
            .flatMap(column -> field(column).stream())
            .map(Field::name)
            .collect(toSet());
    return history || (key.contains(Replica.ROW) ? Set.<String>of() : key).equals(wanted)
        ? Optional.empty()
        : Optional.of("the lake has another key");
  }

  /** Its columns beyond some, unless other shards or older versions may have them. */
  List<String> columnsBeyond(List<String> compared) {
    return shard != null || history
        ? List.of()
        : table.layout().schema().fields().stream()
            .map(Field::name)
            .filter(name -> !compared.contains(name) && !mapping.isOurs(name))
            .toList();
  }

  void scan(List<String> columns, LaterChanges.Visitor visitor) throws IOException {
    List<Filter> filters = new ArrayList<>();
    if (shard != null) {
      filters.add(Filter.equalTo(Shard.SOURCE, shard.label()));
    }
    if (history) {
      filters.add(Filter.equalTo(HistoryLayout.CURRENT, true));
    }
    boolean keepsDeleted =
        mapping.mode() == Mode.SOFT_DELETE && field(Replica.DELETED_AT).isPresent();
    List<String> read =
        inLake(
            keepsDeleted
                ? Stream.concat(columns.stream(), Stream.of(Replica.DELETED_AT)).toList()
                : columns);
    ProjectedRowData chosen = ProjectedRowData.from(IntStream.range(0, columns.size()).toArray());
    try (RowReader rows =
        new TableReader(
            table.storage(),
            table.layout(),
            table.runs().stream().map(PlacedRun::run).toList(),
            read,
            filters)) {
      for (RowData row = rows.next(); row != null; row = rows.next()) {
        if (!keepsDeleted || row.isNullAt(columns.size())) {
          visitor.visit(chosen.replaceRow(row));
        }
      }
    }
  }

  /** See {@link LaterChanges#visit}. */
  boolean visitChanges(WarehouseState later, List<String> columns, LaterChanges.Visitor visitor)
      throws IOException {
    Shard own = shard;
    ProjectedRowData chosen = ProjectedRowData.from(IntStream.range(0, columns.size()).toArray());
    return LaterChanges.visit(
        table,
        later,
        Stream.concat(
                inLake(columns).stream(), Stream.ofNullable(own == null ? null : Shard.SOURCE))
            .toList(),
        row -> {
          // A history's tombstone lacks the row's key, which the version's end has.
          if ((own == null || row.getString(columns.size()).toString().equals(own.label()))
              && !(history && row.getRowKind() == RowKind.DELETE)) {
            visitor.visit(chosen.replaceRow(row));
          }
        });
  }

  private List<String> inLake(List<String> columns) {
    return columns.stream().map(column -> field(column).orElseThrow().name()).toList();
  }
}
