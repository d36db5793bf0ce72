package dev.lockstep.table.internal.schema;

import static java.util.Objects.requireNonNull;

import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.internal.config.Options;
import dev.lockstep.table.internal.config.TableOptions;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.table.types.logical.BooleanType;
import org.apache.flink.table.types.logical.RowType;

/**
 * Every field that was ever reserved for a table, visible or not.
 *
 * <p>A column's name and type family pick its field. So all writers of a definition get the same
 * ids, whatever the table looks like at the time and whichever of them reserved first.
 */
public record FieldCatalog(List<Field> fields) {
  public static final FieldCatalog EMPTY = new FieldCatalog(List.of());

  /** Marks a row of a keyed table's file as a delete. No column takes its id or physical name. */
  public static final Field TOMBSTONE =
      new Field(
          2_000_000_000,
          "_lockstep_deleted",
          "_lockstep_deleted",
          new BooleanType(false),
          List.of());

  /** The fields that must be reserved before {@link #schemaOf} takes this definition. */
  public List<Field> missingFor(TableDefinition definition) {
    Set<String> takenNames = new HashSet<>(Set.of(TOMBSTONE.physicalName()));
    fields.forEach(field -> takenNames.add(field.physicalName().toLowerCase(Locale.ROOT)));
    int nextId = 1 + fields.stream().mapToInt(field -> 1 + field.nestedIds().size()).sum();

    List<Field> missing = new ArrayList<>();
    for (RowType.RowField column : definition.rowType().getFields()) {
      if (find(column).isEmpty()) {
        int id = nextId;
        nextId += 1 + ColumnTypes.descendants(column.getType());
        String physicalName = column.getName().replaceAll("[^\\p{L}\\p{N}_]", "_");
        while (!takenNames.add(physicalName.toLowerCase(Locale.ROOT))) {
          physicalName += "_" + id;
        }
        missing.add(
            new Field(
                id,
                column.getName(),
                physicalName,
                column.getType(),
                IntStream.range(id + 1, nextId).boxed().toList()));
      }
    }
    return missing;
  }

  public FieldCatalog plus(List<Field> reserved) {
    return new FieldCatalog(Stream.concat(fields.stream(), reserved.stream()).toList());
  }

  /** The definition with its ids, and with the bucket count that it asks for or the default. */
  public Schema schemaOf(TableDefinition definition) {
    Map<String, Field> columns = new LinkedHashMap<>();
    for (RowType.RowField column : definition.rowType().getFields()) {
      columns.put(column.getName(), find(column).orElseThrow().withType(column.getType()));
    }
    Function<String, Integer> idOf = name -> requireNonNull(columns.get(name)).id();
    Options options = TableOptions.parse(definition.options());
    return new Schema(
        List.copyOf(columns.values()),
        definition.primaryKey().stream().map(idOf).toList(),
        definition.partitionKeys().stream().map(idOf).toList(),
        options.find(TableOptions.ORDERING_FIELD).map(idOf).orElse(null),
        definition.primaryKey().isEmpty() ? 1 : options.get(TableOptions.BUCKETS));
  }

  private Optional<Field> find(RowType.RowField column) {
    return fields.stream()
        .filter(field -> field.name().equals(column.getName()))
        .filter(field -> ColumnTypes.sameFamily(field.type(), column.getType()))
        .findFirst();
  }
}
