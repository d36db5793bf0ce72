package dev.lockstep.sql.internal.change;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.lockstep.sql.internal.query.Execution;
import dev.lockstep.sql.internal.query.Planner;
import dev.lockstep.sql.internal.query.Source;
import dev.lockstep.sql.internal.text.Lexer;
import dev.lockstep.sql.internal.text.Name;
import dev.lockstep.sql.internal.text.Token;
import dev.lockstep.sql.internal.value.Casts;
import dev.lockstep.sql.internal.value.SqlError;
import dev.lockstep.sql.internal.value.Values;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.config.Count;
import dev.lockstep.table.internal.config.Spelling;
import dev.lockstep.table.internal.schema.Field;
import dev.lockstep.table.internal.schema.Remarks;
import dev.lockstep.table.internal.schema.TableLayout;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** The table that a statement writes, and what its rows must satisfy. */
public final class Target {
  final TableLayout layout;
  final List<Field> fields;
  final List<LogicalType> types;
  private final Name name;

  private final List<CheckRule> checks;

  Target(Name name, Planner planner) {
    if (!(planner.find(name) instanceof Source.Stored stored)) {
      throw name.table()
          .error(
              "%s is a view, or an external or system table, which can only be read."
                  .formatted(name));
    }
    this.name = name;

    layout = stored.table().layout();
    fields = layout.schema().fields();
    types = fields.stream().map(Field::type).toList();
    checks =
        CheckRule.of(layout.schema()).stream()
            .map(check -> new CheckRule(check, layout.schema(), planner))
            .toList();
  }

  public TableName name() {
    return layout.name();
  }

  void requireKey() {
    if (!layout.schema().isKeyed()) {
      throw name.table()
          .error(
              "Table %s has no primary key, so it only takes INSERT and TRUNCATE. Copy its rows into a table with a key."
                  .formatted(layout.name()));
    }
  }

  /** Where some columns stand; with none named, the first so many, which must be all. */
  List<Integer> positions(List<Token> columns, int values) {
    List<String> names = fields.stream().map(Field::name).toList();
    List<Integer> positions = new ArrayList<>();
    for (Token column : columns) {
      int position =
          names.indexOf(
              column
                  .pick(names)
                  .orElseThrow(
                      () ->
                          column.error(
                              "Table %s has no column '%s'. %s"
                                  .formatted(
                                      layout.name(),
                                      column.text(),
                                      Spelling.suggest(column.text(), names)))));
      if (positions.contains(position)) {
        throw column.error("Column '%s' is given twice. Give it once.".formatted(column.text()));
      }
      positions.add(position);
    }
    int wanted = columns.isEmpty() ? fields.size() : columns.size();
    if (values != wanted) {
      throw name.table()
          .error(
              "This has %s and %s. Give one value for each, or name the columns."
                  .formatted(Count.of(wanted, "column"), Count.of(values, "value")));
    }
    return columns.isEmpty() ? IntStream.range(0, wanted).boxed().toList() : positions;
  }

  /** The expression of a column's default. */
  List<Token> fallback(int position) {
    return Lexer.tokens(
        Remarks.of(layout.schema()).defaults().getOrDefault(fields.get(position).id(), "NULL"));
  }

  /** A value for each column, from those for some. */
  List<List<Token>> withDefaults(List<Integer> positions, List<List<Token>> values) {
    return IntStream.range(0, fields.size())
        .mapToObj(
            position ->
                positions.contains(position)
                    ? orDefault(position, values.get(positions.indexOf(position)))
                    : fallback(position))
        .toList();
  }

  List<Token> orDefault(int position, List<Token> value) {
    return value.size() == 1 && value.get(0).is("DEFAULT") ? fallback(position) : value;
  }

  @Nullable Object assign(int position, @Nullable Object value, Execution run) {
    Field field = fields.get(position);
    if (value == null && !field.type().isNullable()) {
      throw new SqlError(
          SqlError.NULL_NOT_ALLOWED,
          "Column '%s' of %s is NOT NULL. Give it a value.".formatted(field.name(), layout.name()));
    }
    try {
      return Casts.cast(value, field.type(), run.zone());
    } catch (SqlError e) {
      throw e.in("Column '%s' of %s".formatted(field.name(), layout.name()));
    }
  }

  void check(@Nullable Object[] row, Execution run) {
    for (CheckRule check : checks) {
      if (!check.allows(row, run)) {
        throw new SqlError(
            SqlError.CHECK_FAILED,
            "A row%s of %s breaks the CHECK constraint %s."
                .formatted(
                    layout.schema().isKeyed() ? " with the key " + describe(keyOf(row)) : "",
                    layout.name(),
                    check));
      }
    }
  }

  RowType rowType() {
    return layout.schema().toDefinition(name()).rowType();
  }

  /** Whether a row that starts with this table's columns has found one in an outer join. */
  boolean isPresent(@Nullable Object[] row) {
    return row[layout.schema().positionOf(layout.schema().key().get(0))] != null;
  }

  SqlError changedTwice(@Nullable Object[] row) {
    return new SqlError(
        SqlError.TOO_MANY_ROWS,
        "Several source rows would change the row %s of %s. Give the source one row for each."
            .formatted(describe(keyOf(row)), name()));
  }

  List<Object> keyOf(@Nullable Object[] row) {
    return layout.schema().key().stream()
        .map(id -> requireNonNull(row[layout.schema().positionOf(id)]))
        .toList();
  }

  List<@Nullable Object> identityOf(@Nullable Object[] row) {
    return Values.keys(keyOf(row).toArray());
  }

  static String describe(List<Object> key) {
    return key.stream().map(Values::quote).collect(joining(", ", "(", ")"));
  }
}
