package dev.lockstep.sql.internal.catalog;

import dev.lockstep.sql.internal.change.CheckRule;
import dev.lockstep.sql.internal.query.Execution;
import dev.lockstep.sql.internal.query.Plan;
import dev.lockstep.sql.internal.query.Planner;
import dev.lockstep.sql.internal.query.Reads;
import dev.lockstep.sql.internal.text.Command;
import dev.lockstep.sql.internal.text.Lexer;
import dev.lockstep.sql.internal.text.Token;
import dev.lockstep.sql.internal.value.Casts;
import dev.lockstep.sql.internal.value.StoredValues;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.config.Spelling;
import dev.lockstep.table.internal.config.TableOptions;
import dev.lockstep.table.internal.schema.InitialValues;
import dev.lockstep.table.internal.schema.Remarks;
import dev.lockstep.table.internal.schema.Schema;
import dev.lockstep.table.internal.schema.TableLayout;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.VarCharType;
import org.jspecify.annotations.Nullable;

/** A table's definition and remarks, as CREATE or ALTER TABLE builds them up. */
final class TableShape {
  private static final long MOST_DEFAULT_BYTES = 1 << 20;

  private final TableName name;
  private final Planner planner;
  private final Remarks before;
  private final Map<String, LogicalType> columns = new LinkedHashMap<>();
  private final List<Command.Column> added = new ArrayList<>();
  private final List<Command.Check> newChecks = new ArrayList<>();
  private final List<Remarks.Check> checks = new ArrayList<>();
  private final List<String> key = new ArrayList<>();
  private final List<String> partition = new ArrayList<>();
  private final Map<String, String> options = new HashMap<>();
  private @Nullable String comment;

  /** New names by old. */
  final Map<String, String> renames = new HashMap<>();

  TableShape(TableName name, Command.CreateTable create, Planner planner) {
    this.name = name;
    this.planner = planner;
    before = Remarks.NONE;
    comment = create.comment();
    add(create.elements());
    if (!create.query().isEmpty() && columns.isEmpty()) {
      Plan query = planner.plan(create.query());
      IntStream.range(0, query.names().size())
          .forEach(
              i ->
                  put(
                      new Token(Token.Kind.WORD, query.names().get(i), 0, 0),
                      query.types().get(i).is(LogicalTypeRoot.VARCHAR)
                          ? VarCharType.STRING_TYPE
                          : query.types().get(i)));
    }
    create.elements().key().forEach(column -> key.add(column(column)));
    create.partition().forEach(column -> partition.add(column(column)));
    options.putAll(create.options());
  }

  TableShape(TableLayout table, Command.Alter alter, Planner planner) {
    TableDefinition definition = table.schema().toDefinition(table.name());
    this.name = table.name();
    this.planner = planner;
    before = Remarks.of(table.schema());
    comment = before.comment();
    checks.addAll(CheckRule.of(table.schema()));
    table.schema().fields().forEach(field -> columns.put(field.name(), field.type()));
    key.addAll(definition.primaryKey());
    partition.addAll(definition.partitionKeys());
    options.putAll(definition.options());
    apply(alter);
  }

  TableDefinition definition() {
    TableDefinition.Builder table =
        TableDefinition.builder(name)
            .primaryKey(key.toArray(String[]::new))
            .partitionedBy(partition.toArray(String[]::new));
    columns.forEach(table::column);
    options.forEach(table::option);
    return table.build();
  }

  /**
   * By name, what the rows that exist get in each new column that has a DEFAULT, as {@link
   * InitialValues} has it.
   */
  Map<String, String> initialValues() {
    Map<String, String> values = new HashMap<>();
    for (Command.Column column : added) {
      if (column.fallback().isEmpty()) {
        continue;
      }
      LogicalType type = column.type();
      if (column.fallback().stream().anyMatch(word -> word.is("RAND", "RAND_INTEGER"))
          || !type.getChildren().isEmpty()) {
        throw column
            .name()
            .error(
                "A new column's DEFAULT cannot be random or nested. Add a plain column, and fill it"
                    + " with UPDATE.");
      }
      ZoneId zone = planner.context().zone();
      try (Execution run =
          new Execution(
              Reads.SNAPSHOT, new Execution.Setting(zone, MOST_DEFAULT_BYTES, () -> {}))) {
        Object value =
            planner
                .plan(Lexer.compose("SELECT (?)", requirePlain(column.fallback())))
                .root()
                .open(run)
                .next()[0];
        Optional.ofNullable(StoredValues.stored(Casts.cast(value, type, zone), type))
            .ifPresent(
                stored -> values.put(column.name().text(), InitialValues.textOf(stored, type)));
      }
    }
    return values;
  }

  /** Refuses a CHECK or a DEFAULT that cannot be planned. */
  Remarks remarks(Schema schema) {
    Map<Integer, String> comments = new HashMap<>(before.columnComments());
    Map<Integer, String> defaults = new HashMap<>(before.defaults());
    for (Command.Column column : added) {
      int id = schema.field(column.name().text()).orElseThrow().id();
      Optional.ofNullable(column.comment()).ifPresent(text -> comments.put(id, text));
      if (!column.fallback().isEmpty()) {
        planner.plan(Lexer.compose("SELECT (?)", requirePlain(column.fallback())));
        defaults.put(id, Token.sql(column.fallback()));
      }
    }
    List<Remarks.Check> all = new ArrayList<>(checks);
    for (Command.Check check : newChecks) {
      Map<String, Integer> used = new TreeMap<>();
      requirePlain(check.condition()).stream()
          .filter(Token::isName)
          .flatMap(word -> word.pick(columns.keySet()).stream())
          .forEach(column -> used.put(column, schema.field(column).orElseThrow().id()));
      String own =
          check.name() != null
              ? check.name().text()
              : IntStream.iterate(1, n -> n + 1)
                  .mapToObj(n -> name.table() + "_check" + n)
                  .filter(free -> all.stream().noneMatch(other -> other.name().equals(free)))
                  .findFirst()
                  .orElseThrow();
      if (all.stream().anyMatch(other -> other.name().equalsIgnoreCase(own))) {
        throw check
            .condition()
            .get(0)
            .error(
                "Table %s has a constraint '%s' already. Choose another name."
                    .formatted(name, own));
      }
      all.add(new Remarks.Check(own, Token.sql(check.condition()), used));
      CheckRule unused = new CheckRule(all.get(all.size() - 1), schema, planner);
    }
    return new Remarks(
        comment, comments, before.computed(), before.watermark(), before.keyName(), all, defaults);
  }

  private void apply(Command.Alter alter) {
    if (alter instanceof Command.Add add) {
      if (!add.elements().key().isEmpty()) {
        throw alter
            .name()
            .table()
            .error("A key cannot be added to a table that exists. Copy its rows into a new table.");
      }
      add(add.elements());
    } else if (alter instanceof Command.DropColumn drop) {
      columns.remove(column(drop.column()));
    } else if (alter instanceof Command.DropCheck drop) {
      String found =
          drop.check()
              .pick(checks.stream().map(Remarks.Check::name).toList())
              .orElseThrow(
                  () ->
                      drop.check()
                          .error(
                              "Table %s has no such constraint. DESCRIBE lists them."
                                  .formatted(name)));
      checks.removeIf(check -> check.name().equals(found));
    } else if (alter instanceof Command.RenameColumn rename) {
      rename(column(rename.column()), rename.to());
    } else if (alter instanceof Command.Retype retype) {
      columns.computeIfPresent(
          column(retype.column()),
          (column, old) ->
              retype.type() == null ? old.copy(true) : retype.type().copy(old.isNullable()));
    } else {
      options.putAll(((Command.SetOptions) alter).options());
    }
  }

  private void add(Command.Elements elements) {
    elements.columns().forEach(column -> put(column.name(), column.type()));
    added.addAll(elements.columns());
    newChecks.addAll(elements.checks());
  }

  private void rename(String old, Token to) {
    Map<String, LogicalType> all = new LinkedHashMap<>(columns);
    columns.clear();
    all.forEach((column, type) -> put(column.equals(old) ? to : Token.quoted(column), type));
    renames.put(old, to.text());
    UnaryOperator<String> renamed = column -> renames.getOrDefault(column, column);
    key.replaceAll(renamed);
    partition.replaceAll(renamed);
    options.computeIfPresent(
        TableOptions.ORDERING_FIELD.key(), (option, column) -> renamed.apply(column));
  }

  private void put(Token column, LogicalType type) {
    if (column.pick(columns.keySet()).isPresent()) {
      throw column.error(
          "Table %s would have the column '%s' twice. Choose another name."
              .formatted(name, column.text()));
    }
    columns.put(column.text(), type);
  }

  private String column(Token typed) {
    return typed
        .pick(columns.keySet())
        .orElseThrow(
            () ->
                typed.error(
                    "Table %s has no column '%s'. %s"
                        .formatted(
                            name, typed.text(), Spelling.suggest(typed.text(), columns.keySet()))));
  }

  private static List<Token> requirePlain(List<Token> expression) {
    for (Token token : expression) {
      if (token.is("SELECT", "TABLE")) {
        throw token.error(
            "A CHECK or a DEFAULT cannot have a subquery. Use ASSERT for a rule across rows.");
      }
    }
    return expression;
  }
}
