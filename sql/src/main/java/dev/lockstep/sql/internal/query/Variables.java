package dev.lockstep.sql.internal.query;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.sql.internal.text.Token;
import dev.lockstep.sql.internal.value.Casts;
import dev.lockstep.sql.internal.value.SqlError;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.calcite.sql.SqlOperator;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/** The variables of one atomic block. Its plans read each through a function without arguments. */
public final class Variables {
  /** One variable. */
  public static final class Variable {
    private final String name;
    private final LogicalType type;
    private @Nullable Object value;

    private Variable(String name, LogicalType type) {
      this.name = name;
      this.type = type;
    }

    public void set(@Nullable Object next, Execution run) {
      try {
        value = Casts.cast(next, type, run.zone());
      } catch (SqlError e) {
        throw e.in("Variable '%s'".formatted(name));
      }
    }
  }

  private final Map<String, Variable> byName = new HashMap<>();

  public Variable declare(Token name, LogicalType type) {
    if (name.pick(byName.keySet()).isPresent()) {
      throw name.error("The variable '%s' is declared twice. Rename one.".formatted(name.text()));
    }
    return byName.computeIfAbsent(name.text(), text -> new Variable(text, type));
  }

  public Variable named(Token name) {
    return name.pick(byName.keySet())
        .map(byName::get)
        .orElseThrow(
            () ->
                name.error(
                    "There is no variable '%s'. DECLARE it at the start of the block."
                        .formatted(name.text())));
  }

  /** Only the block's own text names variables, and never that of a view, a CHECK or a DEFAULT. */
  boolean has(Token word) {
    return !byName.isEmpty()
        && word.isName()
        && word.line() > 0
        && word.pick(byName.keySet()).isPresent();
  }

  String callOf(Token name) {
    return Token.quoted(functionName(named(name))).sql() + "()";
  }

  Stream<SqlOperator> functions() {
    return byName.values().stream()
        .map(
            variable ->
                NativeFunction.of(
                    functionName(variable), variable.type, (none, run) -> variable.value));
  }

  /** Refuses a use of a variable that could also mean a column, or an alias, of its query. */
  static void requireClear(Token use, List<Token> query, List<Source> sources) {
    Stream<String> aliases =
        IntStream.range(1, query.size())
            .filter(at -> query.get(at - 1).is("AS"))
            .mapToObj(at -> query.get(at).text());
    Stream<String> columns =
        sources.stream().flatMap(source -> source.rowType().getFieldNames().stream());
    if (Stream.concat(aliases, columns).anyMatch(use.text()::equalsIgnoreCase)) {
      throw use.error(
          "'%s' is both a variable and a column. Rename the variable, or put its table's name before the column."
              .formatted(use.text()));
    }
  }

  /** Functions ignore letter case, and two quoted variables may differ only in that. */
  private static String functionName(Variable variable) {
    return "$VARIABLE" + HexFormat.of().formatHex(variable.name.getBytes(UTF_8));
  }
}
