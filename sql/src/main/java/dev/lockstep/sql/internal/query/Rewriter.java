package dev.lockstep.sql.internal.query;

import static java.util.Objects.requireNonNull;
import static org.apache.calcite.sql.fun.SqlStdOperatorTable.AND;
import static org.apache.calcite.sql.fun.SqlStdOperatorTable.NOT;
import static org.apache.calcite.sql.fun.SqlStdOperatorTable.OR;

import com.google.common.collect.Lists;
import dev.lockstep.sql.internal.value.SqlError;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.calcite.avatica.util.TimeUnit;
import org.apache.calcite.sql.SqlBasicTypeNameSpec;
import org.apache.calcite.sql.SqlCall;
import org.apache.calcite.sql.SqlDataTypeSpec;
import org.apache.calcite.sql.SqlFunction;
import org.apache.calcite.sql.SqlIdentifier;
import org.apache.calcite.sql.SqlIntervalLiteral;
import org.apache.calcite.sql.SqlIntervalQualifier;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.SqlLiteral;
import org.apache.calcite.sql.SqlNode;
import org.apache.calcite.sql.SqlNodeList;
import org.apache.calcite.sql.SqlOperator;
import org.apache.calcite.sql.SqlSelect;
import org.apache.calcite.sql.fun.SqlBetweenOperator;
import org.apache.calcite.sql.fun.SqlCase;
import org.apache.calcite.sql.fun.SqlStdOperatorTable;
import org.apache.calcite.sql.parser.SqlParserPos;
import org.apache.calcite.sql.parser.SqlParserUtil;
import org.apache.calcite.sql.type.SqlTypeName;

/** Rewrites, in a parsed query, the expressions that Calcite would get wrong or would copy. */
record Rewriter(Scopes scopes, Effort effort) {
  private static final int FINEST_INTERVAL = 6;
  private static final int SHORT_CHAIN = 16;
  private static final Set<SqlKind> JUNCTIONS = Set.of(SqlKind.AND, SqlKind.OR);

  SqlNode rewrite(SqlNode node) {
    effort.step();
    if (node instanceof SqlIntervalLiteral literal) {
      return interval(literal);
    }
    if (node instanceof SqlNodeList list) {
      for (int i = 0; i < list.size(); i++) {
        SqlNode item = list.get(i);
        if (item != null) {
          list.set(i, effort.measuring(() -> Scopes.unwrapped(rewrite(item))));
        }
      }
    }
    if (!(node instanceof SqlCall given)) {
      return node;
    }
    if (given.isA(JUNCTIONS)) {
      return junction(given);
    }
    SqlCall call = given instanceof SqlCase choice ? switched(choice) : given;
    List<SqlNode> operands = call.getOperandList();
    for (int i = 0; i < operands.size(); i++) {
      SqlNode operand = operands.get(i);
      if (operand != null) {
        SqlNode rewritten =
            takesValues(call) ? Scopes.unwrapped(rewrite(operand)) : rewrite(operand);
        if (!rewritten.equals(operand)) {
          call.setOperand(i, rewritten);
        }
      }
    }
    scopes.visit(call);
    if (call instanceof SqlSelect select) {
      effort.grouping(select);
    }
    return call(call);
  }

  /** The parser nests a chain of AND or OR as deeply as it is long, past what the stack holds. */
  private SqlNode junction(SqlCall chain) {
    List<SqlNode> terms = new ArrayList<>();
    SqlNode rest = chain;
    while (rest instanceof SqlCall link && link.getKind() == chain.getKind()) {
      terms.add(rewrite(link.operand(1)));
      rest = link.operand(0);
    }
    terms.add(rewrite(rest));
    return balanced(chain.getOperator(), Lists.reverse(terms), chain.getParserPosition());
  }

  /** A short chain keeps its shape, in which a GROUP BY may know its start. */
  private static SqlNode balanced(SqlOperator junction, List<SqlNode> terms, SqlParserPos place) {
    int split = terms.size() > SHORT_CHAIN ? terms.size() / 2 : terms.size() - 1;
    return split == 0
        ? terms.get(0)
        : junction.createCall(
            place,
            balanced(junction, terms.subList(0, split), place),
            balanced(junction, terms.subList(split, terms.size()), place));
  }

  /** Whether a subquery among its operands stands for one value. */
  private static boolean takesValues(SqlCall call) {
    return call.isA(SqlKind.BINARY_COMPARISON)
        || call.isA(SqlKind.BINARY_ARITHMETIC)
        || call.getOperator() instanceof SqlFunction;
  }

  private static SqlNode call(SqlCall call) {
    return switch (call.getKind()) {
      case ITEM -> postfix(call);
      case OVER -> filteredWindow(call);
      case WITHIN_GROUP -> continuousPercentile(call);
      case EQUALS, NOT_EQUALS, IS_NULL, IS_NOT_NULL -> byField(call);
      case BETWEEN -> between(call);
      case IN, NOT_IN -> call.operand(1) instanceof SqlNodeList list ? in(call, list) : call;
      case OVERLAPS ->
          call.getOperandList().stream().allMatch(period -> fields(period).size() == 2)
              ? Intrinsic.OVERLAPS.call(
                  call.getParserPosition(),
                  call.getOperandList().stream()
                      .flatMap(period -> fields(period).stream())
                      .toList())
              : call;
      default -> call.getOperator() instanceof SqlFunction ? function(call) : call;
    };
  }

  private static SqlNode function(SqlCall call) {
    SqlParserPos place = call.getParserPosition();
    String name = call.getOperator().getName().toUpperCase(Locale.ROOT);
    if (call.getFunctionQuantifier() != null) {
      return call;
    }
    return switch (name) {
      case "COALESCE", "NULLIF", "GREATEST", "LEAST" ->
          Intrinsic.valueOf(name).call(place, call.getOperandList());
      case "DATE" -> call.operandCount() == 1 ? cast(call.operand(0), SqlTypeName.DATE) : call;
      case "NVL" -> Intrinsic.COALESCE.call(place, call.getOperandList());
      // Unlike EXTRACT, it gives whole seconds.
      case "SECOND" -> cast(SqlStdOperatorTable.FLOOR.createCall(place, call), SqlTypeName.BIGINT);
      default -> call;
    };
  }

  /**
   * From what {@link Dialect} has written for {@code value::type} and {@code value AT TIME ZONE
   * zone}.
   */
  private static SqlNode postfix(SqlCall item) {
    if (!(item.operand(1) instanceof SqlCall inner)
        || inner.operandCount() != 2
        || !(inner.operand(0) instanceof SqlIdentifier mark)
        || !mark.names.equals(List.of(Dialect.OPERAND))) {
      return item;
    }
    return inner.getKind() == SqlKind.CAST
        ? SqlStdOperatorTable.CAST.createCall(
            item.getParserPosition(), item.operand(0), inner.operand(1))
        : PostgresFunctions.TIMEZONE.createCall(
            item.getParserPosition(), inner.operand(1), item.operand(0));
  }

  /**
   * An aggregate passes nulls by, so its FILTER becomes a CASE. ARRAY_AGG does not, and stays
   * refused.
   */
  private static SqlNode filteredWindow(SqlCall over) {
    if (over.operand(0) instanceof SqlCall filter
        && filter.getKind() == SqlKind.FILTER
        && filter.operand(0) instanceof SqlCall aggregate
        && aggregate.operandCount() > 0
        && !aggregate.getOperator().getName().equalsIgnoreCase("ARRAY_AGG")) {
      SqlParserPos place = filter.getParserPosition();
      SqlNode value =
          aggregate.operand(0) instanceof SqlIdentifier name && name.isStar()
              ? SqlLiteral.createExactNumeric("1", place)
              : aggregate.operand(0);
      aggregate.setOperand(
          0,
          new SqlCase(
              place,
              null,
              SqlNodeList.of(filter.<SqlNode>operand(1)),
              SqlNodeList.of(value),
              SqlLiteral.createNull(place)));
      over.setOperand(0, aggregate);
    }
    return over;
  }

  /**
   * Calcite gives PERCENTILE_CONT the type of its values, which cannot hold what lies between two.
   */
  private static SqlNode continuousPercentile(SqlCall call) {
    if (call.operand(0) instanceof SqlCall aggregate
        && aggregate.getOperator().getName().equalsIgnoreCase("PERCENTILE_CONT")) {
      SqlNodeList order = call.operand(1);
      if (order.get(0) instanceof SqlCall descending
          && descending.getKind() == SqlKind.DESCENDING) {
        descending.setOperand(0, cast(descending.operand(0), SqlTypeName.DOUBLE));
      } else {
        order.set(0, cast(order.get(0), SqlTypeName.DOUBLE));
      }
    }
    return call;
  }

  private static SqlNode cast(SqlNode value, SqlTypeName type) {
    SqlParserPos place = value.getParserPosition();
    return SqlStdOperatorTable.CAST.createCall(
        place, value, new SqlDataTypeSpec(new SqlBasicTypeNameSpec(type, place), place));
  }

  /** A test of rows that are written out is a test of their fields. */
  private static SqlNode byField(SqlCall test) {
    int width = fields(test.operand(0)).size();
    if (width == 0 || test.getOperandList().stream().anyMatch(row -> fields(row).size() != width)) {
      return test;
    }
    SqlParserPos place = test.getParserPosition();
    IntFunction<SqlNode> ofField =
        i ->
            test.getOperator()
                .createCall(
                    place, test.getOperandList().stream().map(row -> fields(row).get(i)).toList());
    return balanced(
        test.getKind() == SqlKind.NOT_EQUALS ? OR : AND,
        IntStream.range(0, width).mapToObj(ofField).toList(),
        place);
  }

  /** A column's bounds stay comparisons, which a scan can use. */
  private static SqlNode between(SqlCall call) {
    SqlBetweenOperator operator = (SqlBetweenOperator) call.getOperator();
    SqlParserPos place = call.getParserPosition();
    SqlNode value = call.operand(0);
    SqlNode test;
    if (operator.flag == SqlBetweenOperator.Flag.SYMMETRIC) {
      test = Intrinsic.BETWEEN_SYMMETRIC.call(place, call.getOperandList());
    } else if (isPlain(value)) {
      test =
          AND.createCall(
              place,
              SqlStdOperatorTable.GREATER_THAN_OR_EQUAL.createCall(place, value, call.operand(1)),
              SqlStdOperatorTable.LESS_THAN_OR_EQUAL.createCall(
                  place, SqlNode.clone(value), call.operand(2)));
    } else {
      test = Intrinsic.BETWEEN.call(place, call.getOperandList());
    }
    return operator.isNegated() ? NOT.createCall(place, test) : test;
  }

  private static SqlNode in(SqlCall call, SqlNodeList list) {
    SqlParserPos place = call.getParserPosition();
    SqlNode value = call.operand(0);
    SqlNode test;
    if (list.get(0) instanceof SqlCall first
        && first.getOperator().getName().equals(Dialect.LIST)) {
      test = Intrinsic.IN_LIST.call(place, value, first.operand(0));
    } else if (isPlain(value)) {
      return call;
    } else {
      test = Intrinsic.IN.call(place, Stream.concat(Stream.of(value), list.stream()).toList());
    }
    return call.getKind() == SqlKind.NOT_IN ? NOT.createCall(place, test) : test;
  }

  /** The parser has put the value of a simple CASE, as one object, into each WHEN. */
  @SuppressWarnings("ReferenceEquality")
  private static SqlCall switched(SqlCase choice) {
    List<SqlNode> operands = new ArrayList<>();
    for (int i = 0; i < choice.getWhenOperands().size(); i++) {
      if (!(choice.getWhenOperands().get(i) instanceof SqlCall when)
          || when.getKind() != SqlKind.EQUALS
          || (i > 0 && when.operand(0) != operands.get(0))) {
        return choice;
      }
      operands.addAll(when.getOperandList().subList(i == 0 ? 0 : 1, 2));
      operands.add(choice.getThenOperands().get(i));
    }
    operands.add(requireNonNull(choice.getElseOperand()));
    return choice.getWhenOperands().size() == 1 || isPlain(operands.get(0))
        ? choice
        : Intrinsic.SWITCH.call(choice.getParserPosition(), operands);
  }

  /** Calcite's literals have milliseconds, so a finer one becomes a multiple of a second. */
  private static SqlNode interval(SqlIntervalLiteral literal) {
    SqlIntervalLiteral.IntervalValue value =
        literal.getValueAs(SqlIntervalLiteral.IntervalValue.class);
    String text = value.getIntervalLiteral().strip();
    if (!text.matches("[^.]+\\.\\d{4,}")
        || value.getIntervalQualifier().typeName().getEndUnit() != TimeUnit.SECOND) {
      return literal;
    }
    BigDecimal fraction = new BigDecimal(text.substring(text.indexOf('.'))).stripTrailingZeros();
    if (fraction.scale() > FINEST_INTERVAL) {
      throw new SqlError(
          SqlError.OUT_OF_RANGE,
          "An interval has microseconds at most. Use TIMESTAMPADD(NANOSECOND, count, time).");
    }
    long millis =
        SqlParserUtil.intervalToMillis(
            text.substring(0, text.indexOf('.')), value.getIntervalQualifier());
    SqlParserPos place = literal.getParserPosition();
    return SqlStdOperatorTable.MULTIPLY.createCall(
        place,
        SqlLiteral.createInterval(
            text.startsWith("-") ? -value.getSign() : value.getSign(),
            "1",
            new SqlIntervalQualifier(TimeUnit.SECOND, null, place),
            place),
        SqlLiteral.createExactNumeric(
            BigDecimal.valueOf(Math.abs(millis), 3).add(fraction).toPlainString(), place));
  }

  /** Whether a copy of it costs nothing, and has the same value. */
  private static boolean isPlain(SqlNode node) {
    return !(node instanceof SqlCall call)
        || call.getOperator().getName().equals(Functions.PARAMETER)
        || (call.getKind() == SqlKind.CAST && isPlain(call.operand(0)))
        || (call.getKind() == SqlKind.ROW
            && call.getOperandList().stream().allMatch(Rewriter::isPlain));
  }

  /** Empty unless it is a row that is written out. */
  private static List<SqlNode> fields(SqlNode node) {
    return node.getKind() == SqlKind.ROW ? ((SqlCall) node).getOperandList() : List.of();
  }
}
