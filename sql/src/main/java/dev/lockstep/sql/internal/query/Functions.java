package dev.lockstep.sql.internal.query;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import java.util.List;
import java.util.Set;
import org.apache.calcite.sql.SqlBasicFunction;
import org.apache.calcite.sql.SqlCall;
import org.apache.calcite.sql.SqlFunctionCategory;
import org.apache.calcite.sql.SqlIdentifier;
import org.apache.calcite.sql.SqlNode;
import org.apache.calcite.sql.SqlOperator;
import org.apache.calcite.sql.SqlOperatorTable;
import org.apache.calcite.sql.SqlSyntax;
import org.apache.calcite.sql.fun.SqlLibraryOperators;
import org.apache.calcite.sql.fun.SqlStdOperatorTable;
import org.apache.calcite.sql.type.OperandTypes;
import org.apache.calcite.sql.type.ReturnTypes;
import org.apache.calcite.sql.type.SqlTypeName;
import org.apache.calcite.sql.util.SqlOperatorTables;
import org.apache.calcite.sql.validate.SqlNameMatcher;
import org.apache.calcite.sql.validate.SqlNameMatchers;
import org.jspecify.annotations.Nullable;

/** The functions that SQL may call. None of them reaches a class, a file or the network. */
final class Functions implements SqlOperatorTable {
  static final String PARAMETER = "$PARAMETER";
  static final String LAZY = "$LAZY";

  private static final SqlOperatorTable FIXED =
      SqlOperatorTables.chain(
          SqlStdOperatorTable.instance(),
          SqlOperatorTables.of(
              SqlBasicFunction.create(LAZY, ReturnTypes.ARG0, OperandTypes.ANY),
              SqlBasicFunction.create(
                  "NOW",
                  call ->
                      call.getTypeFactory()
                          .createSqlType(SqlTypeName.TIMESTAMP_WITH_LOCAL_TIME_ZONE, 3),
                  OperandTypes.NILADIC.or(OperandTypes.POSITIVE_INTEGER_LITERAL)),
              SqlLibraryOperators.ARRAY_AGG,
              SqlLibraryOperators.BOOL_AND,
              SqlLibraryOperators.BOOL_OR,
              SqlLibraryOperators.CONCAT_FUNCTION,
              SqlLibraryOperators.ENDS_WITH,
              SqlLibraryOperators.IF,
              SqlLibraryOperators.ILIKE,
              SqlLibraryOperators.LENGTH,
              SqlLibraryOperators.LTRIM,
              SqlLibraryOperators.MD5,
              SqlLibraryOperators.NOT_ILIKE,
              SqlLibraryOperators.REGEXP_REPLACE_3,
              SqlLibraryOperators.RTRIM,
              SqlLibraryOperators.SHA256,
              SqlLibraryOperators.SPLIT_PART,
              SqlLibraryOperators.STARTS_WITH,
              SqlLibraryOperators.STRING_AGG,
              SqlLibraryOperators.TRY_CAST));

  private final SqlOperatorTable all;

  /**
   * A parameter is a call with the type of its value, so that no cast is inferred for it. {@code
   * more} functions replace PostgreSQL's of the same name.
   */
  Functions(List<@Nullable Object> parameters, List<SqlOperator> more) {
    Set<String> taken = more.stream().map(SqlOperator::getName).collect(toSet());
    all =
        SqlOperatorTables.chain(
            FIXED,
            SqlOperatorTables.of(more),
            SqlOperatorTables.of(
                PostgresFunctions.ALL.stream()
                    .filter(function -> !taken.contains(function.getName()))
                    .toList()),
            SqlOperatorTables.of(
                SqlBasicFunction.create(
                    PARAMETER,
                    call ->
                        Types.ofValue(
                            requireNonNull(
                                parameters.get(
                                    requireNonNull(
                                        call.getOperandLiteralValue(0, Integer.class))))),
                    OperandTypes.LITERAL)));
  }

  /** Of a call that is not yet validated. */
  static boolean isAggregate(SqlNode node) {
    return node instanceof SqlCall call
        && FIXED.getOperatorList().stream()
            .anyMatch(
                known ->
                    known.isAggregator()
                        && known.getName().equalsIgnoreCase(call.getOperator().getName()));
  }

  @Override
  public void lookupOperatorOverloads(
      SqlIdentifier name,
      @Nullable SqlFunctionCategory category,
      SqlSyntax syntax,
      List<SqlOperator> found,
      SqlNameMatcher matcher) {
    all.lookupOperatorOverloads(
        name, category, syntax, found, SqlNameMatchers.withCaseSensitive(false));
    // There is no user, and a column may well be called that.
    found.removeIf(SqlStdOperatorTable.USER::equals);
  }

  @Override
  public List<SqlOperator> getOperatorList() {
    return all.getOperatorList();
  }
}
