package dev.lockstep.kafka.internal;

import dev.lockstep.source.internal.connector.SourceTable;
import dev.lockstep.table.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/**
 * A table's columns as some of its events have them, in the order of their cells.
 *
 * @param connector the kind of database, as Debezium names it
 */
record Layout(
    TableName table,
    String connector,
    List<Field> fields,
    List<String> key,
    boolean logsWholeRows) {
  static final String POSTGRES = "postgresql";
  static final Set<String> MYSQL = Set.of("mysql", "mariadb");

  /**
   * A column.
   *
   * @param declared its type in Connect's terms
   * @param fallback the cell of its default, if the schema has one
   */
  record Field(
      String name,
      String declared,
      LogicalType type,
      Encoding encoding,
      boolean optional,
      @Nullable String fallback) {
    /** Debezium's stand-ins for a default that is worked out for each row. */
    private static final Pattern UNKNOWN =
        Pattern.compile("(1970-01-01 ?)?(00:00:00)?(?<=.)|0{8}(-0{4}){3}-0{12}");

    /** Whether the rows that were there before it all have its default, or null. */
    boolean hasKnownStart() {
      return fallback == null ? optional : !UNKNOWN.matcher(fallback).matches();
    }
  }

  /** A column keeps the number that its name has in an earlier description. */
  SourceTable describe(@Nullable SourceTable earlier) {
    int numbered = earlier == null ? 0 : ((KafkaFingerprint) earlier.fingerprint()).numbered();
    List<SourceTable.Column> columns = new ArrayList<>();
    for (Field field : fields) {
      SourceTable.Column known = earlier == null ? null : earlier.column(field.name).orElse(null);
      columns.add(
          new SourceTable.Column(
              known != null ? known.number() : ++numbered,
              field.name,
              field.declared,
              field.type.copy(!key.contains(field.name)),
              null,
              false));
    }
    return new SourceTable(
        table, columns, key, logsWholeRows, new KafkaFingerprint(numbered, List.of()));
  }

  List<Integer> keyPositions() {
    List<String> names = fields.stream().map(Field::name).toList();
    return key.stream().map(names::indexOf).toList();
  }
}
