package dev.lockstep.sql.internal.query;

import static java.util.Objects.requireNonNull;

import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.sql.SqlBasicFunction;
import org.apache.calcite.sql.SqlCall;
import org.apache.calcite.sql.SqlFunctionCategory;
import org.apache.calcite.sql.SqlIdentifier;
import org.apache.calcite.sql.SqlKind;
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
import org.apache.calcite.sql2rel.SqlRexContext;
import org.apache.calcite.sql2rel.SqlRexConvertlet;
import org.apache.calcite.sql2rel.StandardConvertletTable;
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
              SqlLibraryOperators.GREATEST,
              SqlLibraryOperators.IF,
              SqlLibraryOperators.ILIKE,
              SqlLibraryOperators.INFIX_CAST,
              SqlLibraryOperators.LEAST,
              SqlLibraryOperators.LENGTH,
              SqlLibraryOperators.LTRIM,
              SqlLibraryOperators.MD5,
              SqlLibraryOperators.NOT_ILIKE,
              SqlLibraryOperators.NVL,
              SqlLibraryOperators.REGEXP_REPLACE_3,
              SqlLibraryOperators.RTRIM,
              SqlLibraryOperators.SHA256,
              SqlLibraryOperators.SPLIT_PART,
              SqlLibraryOperators.STARTS_WITH,
              SqlLibraryOperators.STRING_AGG,
              SqlLibraryOperators.TRY_CAST));

  /** Calcite would expand these in ways that cut or overflow. */
  private static final Set<SqlKind> KEPT_WHOLE =
      EnumSet.of(
          SqlKind.AVG,
          SqlKind.TIMESTAMP_ADD,
          SqlKind.TIMESTAMP_DIFF,
          SqlKind.STDDEV_POP,
          SqlKind.STDDEV_SAMP,
          SqlKind.VAR_POP,
          SqlKind.VAR_SAMP);

  private final SqlOperatorTable all;

  /** A parameter is a call with the type of its value, so that no cast is inferred for it. */
  Functions(List<@Nullable Object> parameters) {
    all =
        SqlOperatorTables.chain(
            FIXED,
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

  static @Nullable SqlRexConvertlet convertlet(SqlCall call) {
    return KEPT_WHOLE.contains(call.getKind())
        ? Functions::keepWhole
        : StandardConvertletTable.INSTANCE.get(call);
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

  private static RexNode keepWhole(SqlRexContext context, SqlCall call) {
    return context
        .getRexBuilder()
        .makeCall(
            context.getValidator().getValidatedNodeType(call),
            call.getOperator(),
            call.getOperandList().stream().map(context::convertExpression).toList());
  }
}
