package dev.lockstep.table.internal.schema;

import static java.util.Objects.requireNonNull;

import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.internal.config.Options;
import dev.lockstep.table.internal.config.TableOptions;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.table.types.logical.BooleanType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;

/**
 * Every field that was ever reserved for a table, visible or not, under each name that it has had.
 *
 * <p>A column's name and type family pick its field. So all writers of a definition get the same
 * ids, whichever of them reserved first, and a writer that knows a column by a former name still
 * writes to it.
 *
 * @param dropped the ids of the fields that no name picks, lest their old values come back
 */
public record FieldCatalog(List<Field> fields, SortedSet<Integer> dropped) {
  public static final FieldCatalog EMPTY = new FieldCatalog(List.of(), new TreeSet<>());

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
    int nextId =
        1
            + fields.stream()
                .mapToInt(field -> field.id() + field.nestedIds().size())
                .max()
                .orElse(0);
    Map<String, Field> picked = pick(definition);
    List<Field> missing = new ArrayList<>();
    for (RowType.RowField column : definition.rowType().getFields()) {
      if (!picked.containsKey(column.getName())) {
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

  public FieldCatalog plus(List<Field> named) {
    return new FieldCatalog(Stream.concat(fields.stream(), named.stream()).toList(), dropped);
  }

  public FieldCatalog without(Collection<Integer> ids) {
    SortedSet<Integer> more = new TreeSet<>(dropped);
    more.addAll(ids);
    return new FieldCatalog(fields, more);
  }

  /** Undoes {@link #without}. */
  public FieldCatalog restoring(Collection<Integer> ids) {
    NavigableSet<Integer> fewer = new TreeSet<>(dropped);
    ids.forEach(fewer::remove);
    return new FieldCatalog(fields, fewer);
  }

  /** A view in which these fields have the first claim on their names, dropped or not. */
  public FieldCatalog preferring(List<Field> first) {
    SortedSet<Integer> others = new TreeSet<>(dropped);
    first.forEach(field -> others.remove(field.id()));
    return new FieldCatalog(Stream.concat(first.stream(), fields.stream()).toList(), others);
  }

  /** The definition with its ids, and with the bucket count that it asks for or the default. */
  public Schema schemaOf(TableDefinition definition) {
    Map<String, Field> picked = pick(definition);
    Function<String, Field> fieldOf = name -> requireNonNull(picked.get(name));
    Options options = TableOptions.parse(definition.options());
    return new Schema(
        definition.rowType().getFieldNames().stream().map(fieldOf).toList(),
        definition.primaryKey().stream().map(fieldOf).map(Field::id).toList(),
        definition.partitionKeys().stream().map(fieldOf).map(Field::id).toList(),
        options.find(TableOptions.PARTITION_UNIT).orElse(null),
        options.find(TableOptions.ORDERING_FIELD).map(fieldOf).map(Field::id).orElse(null),
        definition.primaryKey().isEmpty() ? 1 : options.get(TableOptions.BUCKETS),
        null);
  }

  /** Each field goes to one column at most, and gets that column's type. */
  private Map<String, Field> pick(TableDefinition definition) {
    Map<String, LogicalType> open = new HashMap<>();
    definition
        .rowType()
        .getFields()
        .forEach(column -> open.put(column.getName(), column.getType()));
    Set<Integer> taken = new HashSet<>(dropped);
    Map<String, Field> picked = new HashMap<>();
    for (Field field : fields) {
      LogicalType type = open.get(field.name());
      if (type != null && ColumnTypes.sameFamily(field.type(), type) && taken.add(field.id())) {
        open.remove(field.name());
        picked.put(field.name(), field.withType(type));
      }
    }
    return picked;
  }
}
