package dev.lockstep.sql.internal.change;

import dev.lockstep.sql.internal.query.Execution;
import dev.lockstep.sql.internal.query.Plan;
import dev.lockstep.sql.internal.query.Planner;
import dev.lockstep.sql.internal.text.Lexer;
import dev.lockstep.sql.internal.text.Token;
import dev.lockstep.sql.internal.value.BoundValue;
import dev.lockstep.sql.internal.value.Casts;
import java.math.BigDecimal;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.table.types.logical.BooleanType;
import org.jspecify.annotations.Nullable;

/**
 * Where a value to store comes from: the statement's text, a parameter, or a column of a query's
 * row.
 */
interface Cell {
  @Nullable Object of(@Nullable Object[] queried, Execution run);

  /** For a condition. Null does not hold. */
  default boolean holds(@Nullable Object[] queried, Execution run) {
    return Boolean.TRUE.equals(Casts.cast(of(queried, run), new BooleanType(), run.zone()));
  }

  /**
   * Takes a plain literal or a parameter as it is, which spares planning it.
   *
   * @param columns gets any other expression, to be selected after {@code offset} other columns
   */
  static Cell of(
      List<Token> value, List<List<Token>> columns, int offset, Planner.Context context) {
    Token last = value.get(value.size() - 1);
    boolean negative = value.size() == 2 && value.get(0).is("-");
    if (last.kind() == Token.Kind.NUMBER && (value.size() == 1 || negative)) {
      BigDecimal number = new BigDecimal((negative ? "-" : "") + last.text());
      return (queried, run) -> number;
    }
    if (value.size() == 1 && last.kind() == Token.Kind.PARAMETER) {
      context.parameter(last);
      int index = Integer.parseInt(last.text());
      return (queried, run) -> BoundValue.of(run.parameter(index));
    }
    if (value.size() == 1
        && (last.kind() == Token.Kind.STRING || last.is("NULL", "TRUE", "FALSE"))) {
      Object constant =
          last.kind() == Token.Kind.STRING
              ? last.text()
              : last.is("NULL") ? null : (Object) last.is("TRUE");
      return (queried, run) -> constant;
    }
    int position = offset + columns.size();
    columns.add(Plan.lazily(value));
    return (queried, run) -> Plan.force(queried[position]);
  }

  /** Each with a comma before it. */
  static List<Token> listed(List<List<Token>> columns) {
    List<Token> comma = Lexer.tokens(",");
    return columns.stream()
        .flatMap(column -> Stream.concat(comma.stream(), column.stream()))
        .toList();
  }
}
