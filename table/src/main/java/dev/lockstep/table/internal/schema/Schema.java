package dev.lockstep.table.internal.schema;

import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.config.PartitionUnit;
import dev.lockstep.table.internal.config.TableOptions;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The shape of a table's rows and files.
 *
 * @param key the ids of the key's fields, in sort order; empty if the table only appends
 * @param partition the ids of the partition's fields
 * @param unit what divides the last of those, if it is a time whose exact value does not count
 * @param ordering the id of the field that decides among a key's versions, if any
 * @param remarks absent unless SQL has defined the table
 */
public record Schema(
    List<Field> fields,
    List<Integer> key,
    List<Integer> partition,
    @Nullable PartitionUnit unit,
    @Nullable Integer ordering,
    int buckets,
    @Nullable Remarks remarks) {

  public boolean isKeyed() {
    return !key.isEmpty();
  }

  /** Whether a field is the one that {@link #unit} divides. */
  public boolean isDivided(int fieldId) {
    return unit != null && partition.get(partition.size() - 1) == fieldId;
  }

  /**
   * Whether a key can be in any partition. It is live in one at most, since its writer deletes it
   * from the last.
   */
  public boolean rowsMove() {
    return unit != null && isKeyed() && !key.containsAll(partition);
  }

  /** The partition's columns as a pipeline file names them. */
  public List<String> partitioning() {
    return partition.stream()
        .map(id -> isDivided(id) ? "%s(%s)".formatted(unit, field(id).name()) : field(id).name())
        .toList();
  }

  /** Where a field stands in the rows, or -1. */
  public int positionOf(int fieldId) {
    for (int position = 0; position < fields.size(); position++) {
      if (fields.get(position).id() == fieldId) {
        return position;
      }
    }
    return -1;
  }

  public Optional<Field> field(String name) {
    return fields.stream().filter(field -> field.name().equals(name)).findFirst();
  }

  /** A field that it has. */
  public Field field(int id) {
    return fields.get(positionOf(id));
  }

  public List<String> names(List<Integer> fieldIds) {
    return fieldIds.stream().map(id -> field(id).name()).toList();
  }

  /** The ordering field's id as a list of none or one. */
  public List<Integer> orderingIds() {
    return ordering == null ? List.of() : List.of(ordering);
  }

  /** Whether a merge needs the field to tell a key's winner, so that tombstones hold it too. */
  public boolean decidesWinner(Field field) {
    return key.contains(field.id()) || orderingIds().contains(field.id());
  }

  /**
   * Whether the field decides a row's place or its winner, so that the table cannot do without it.
   */
  public boolean restsOn(Field field) {
    return decidesWinner(field) || partition.contains(field.id());
  }

  /** The same table seen through other fields, which must include those that decide winners. */
  public Schema withFields(List<Field> others) {
    return new Schema(others, key, partition, unit, ordering, buckets, remarks);
  }

  /** The same table with only the fields that decide winners. */
  public Schema decidingFields() {
    return withFields(fields.stream().filter(this::decidesWinner).toList());
  }

  /** The same table with only some of its fields, and those that decide winners. */
  public Schema seenThrough(List<Field> some) {
    return withFields(
        fields.stream().filter(field -> decidesWinner(field) || some.contains(field)).toList());
  }

  public Schema withBuckets(int count) {
    return new Schema(fields, key, partition, unit, ordering, count, remarks);
  }

  public Schema withRemarks(@Nullable Remarks others) {
    return new Schema(fields, key, partition, unit, ordering, buckets, others);
  }

  public TableDefinition toDefinition(TableName name) {
    TableDefinition.Builder definition =
        TableDefinition.builder(name)
            .primaryKey(names(key).toArray(String[]::new))
            .partitionedBy(names(partition).toArray(String[]::new));
    fields.forEach(field -> definition.column(field.name(), field.type()));
    names(orderingIds())
        .forEach(column -> definition.option(TableOptions.ORDERING_FIELD.key(), column));
    if (unit != null) {
      definition.option(TableOptions.PARTITION_UNIT.key(), unit.toString());
    }
    if (isKeyed()) {
      definition.option(TableOptions.BUCKETS.key(), Integer.toString(buckets));
    }
    return definition.build();
  }
}
