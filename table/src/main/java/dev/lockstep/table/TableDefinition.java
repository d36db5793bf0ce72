package dev.lockstep.table;

import dev.lockstep.table.internal.config.Options;
import dev.lockstep.table.internal.config.PartitionUnit;
import dev.lockstep.table.internal.config.TableOptions;
import dev.lockstep.table.internal.schema.ColumnTypes;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * What a table looks like to those who write it: its name, columns, key and options. Immutable, and
 * valid once built.
 */
public final class TableDefinition implements Serializable {
  private static final long serialVersionUID = 1L;
  private static final int MAX_COLUMNS = 4096;

  private final TableName name;
  private final RowType rowType;
  private final List<String> primaryKey;
  private final List<String> partitionKeys;
  private final Map<String, String> options;

  /** Sinks look a definition up for each row. Zero until first asked for, in each JVM. */
  private transient int hash;

  private TableDefinition(Builder builder) {
    name = builder.name;
    primaryKey = builder.primaryKey;
    partitionKeys = builder.partitionKeys;
    options = Map.copyOf(builder.options);
    List<RowType.RowField> fields = new ArrayList<>();
    builder.columns.forEach(
        (column, type) ->
            fields.add(
                new RowType.RowField(
                    column, primaryKey.contains(column) ? type.copy(false) : type)));
    rowType = new RowType(false, fields);
    validate();
  }

  public static Builder builder(TableName name) {
    return new Builder(name);
  }

  /** Starts a definition from a name in the form {@code database.table}. */
  public static Builder builder(String name) {
    return builder(TableName.parse(name));
  }

  public TableName name() {
    return name;
  }

  /** The layout of the table's rows. Key columns are NOT NULL. */
  public RowType rowType() {
    return rowType;
  }

  /** The key's columns; empty for a table that only appends. */
  public List<String> primaryKey() {
    return primaryKey;
  }

  public List<String> partitionKeys() {
    return partitionKeys;
  }

  public Map<String, String> options() {
    return options;
  }

  private void validate() {
    int columns = rowType.getFieldCount();
    if (columns == 0 || columns > MAX_COLUMNS) {
      throw invalid("it has %d columns, and needs 1 to %d".formatted(columns, MAX_COLUMNS));
    }
    requireScalarColumns("primary key", primaryKey);
    requireScalarColumns("partition key", partitionKeys);
    Options parsed = TableOptions.parse(options);
    PartitionUnit unit = parsed.find(TableOptions.PARTITION_UNIT).orElse(null);
    if (unit != null) {
      requireDivisible(unit, parsed);
    }
    if (!primaryKey.isEmpty()
        && !primaryKey.containsAll(
            partitionKeys.subList(0, partitionKeys.size() - (unit == null ? 0 : 1)))) {
      throw invalid(
          "its partition columns %s are not all in its primary key %s. Add them to the key"
              .formatted(partitionKeys, primaryKey));
    }
    parsed
        .find(TableOptions.ORDERING_FIELD)
        .ifPresent(column -> requireScalarColumns("ordering.field", List.of(column)));
    if (primaryKey.isEmpty() && parsed.find(TableOptions.ORDERING_FIELD).isPresent()) {
      throw invalid("ordering.field needs a primary key. Declare one, or remove the option");
    }
  }

  private void requireDivisible(PartitionUnit unit, Options parsed) {
    String last = partitionKeys.isEmpty() ? null : partitionKeys.get(partitionKeys.size() - 1);
    if (last == null || !unit.divides(rowType.getTypeAt(rowType.getFieldIndex(last)))) {
      throw invalid(
          "it is partitioned by %s, which needs a timestamp%s. Name such a column"
              .formatted(unit, unit == PartitionUnit.HOUR ? "" : " or a date"));
    }
    if (parsed.find(TableOptions.ORDERING_FIELD).isPresent() && !primaryKey.contains(last)) {
      throw invalid(
          "ordering.field cannot decide between a key's rows in two partitions. Remove it, or add '%s' to the key"
              .formatted(last));
    }
  }

  private void requireScalarColumns(String role, List<String> columns) {
    if (Set.copyOf(columns).size() < columns.size()) {
      throw invalid("its %s %s names a column twice".formatted(role, columns));
    }
    for (String column : columns) {
      int position = rowType.getFieldIndex(column);
      if (position < 0) {
        throw invalid(
            "its %s names '%s', but its columns are %s"
                .formatted(role, column, rowType.getFieldNames()));
      }
      if (ColumnTypes.isNested(rowType.getTypeAt(position))) {
        throw invalid(
            "its %s column '%s' is an array, map or row. Use a scalar column"
                .formatted(role, column));
      }
    }
  }

  private LockstepException invalid(String reason) {
    return invalid(name, reason);
  }

  private static LockstepException invalid(TableName name, String reason) {
    return new LockstepException("Table %s cannot be defined: %s.".formatted(name, reason));
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return this == other
        || (other instanceof TableDefinition that
            && name.equals(that.name)
            && rowType.equals(that.rowType)
            && primaryKey.equals(that.primaryKey)
            && partitionKeys.equals(that.partitionKeys)
            && options.equals(that.options));
  }

  @Override
  public int hashCode() {
    if (hash == 0) {
      hash = Objects.hash(name, rowType, primaryKey, partitionKeys, options);
    }
    return hash;
  }

  @Override
  public String toString() {
    return "%s %s key %s".formatted(name, rowType.asSummaryString(), primaryKey);
  }

  /** Collects a definition. Each method throws {@link LockstepException} for what cannot be. */
  public static final class Builder {
    private final TableName name;
    private final Map<String, LogicalType> columns = new LinkedHashMap<>();
    private final Map<String, String> options = new HashMap<>();
    private List<String> primaryKey = List.of();
    private List<String> partitionKeys = List.of();

    private Builder(TableName name) {
      this.name = name;
    }

    public Builder column(String column, DataType type) {
      return column(column, type.getLogicalType());
    }

    public Builder column(String column, LogicalType type) {
      if (column.isBlank() || columns.containsKey(column)) {
        throw invalid(name, "the column name '%s' is blank or used twice".formatted(column));
      }
      if (!ColumnTypes.isSupported(type)) {
        throw invalid(
            name,
            "column '%s' has the type %s, which Lockstep cannot store. Cast it to a scalar, array, map or row type"
                .formatted(column, type.asSummaryString()));
      }
      columns.put(column, ColumnTypes.normalize(type));
      return this;
    }

    public Builder primaryKey(String... columns) {
      primaryKey = List.of(columns);
      return this;
    }

    /** On a keyed table, partition columns must be part of the key. */
    public Builder partitionedBy(String... columns) {
      partitionKeys = List.of(columns);
      return this;
    }

    /** Sets {@code buckets} or {@code ordering.field}. */
    public Builder option(String key, String value) {
      options.put(key, value);
      return this;
    }

    public TableDefinition build() {
      return new TableDefinition(this);
    }
  }
}
