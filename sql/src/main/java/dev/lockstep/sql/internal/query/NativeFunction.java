package dev.lockstep.sql.internal.query;

import dev.lockstep.sql.internal.value.Values;
import java.util.List;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.sql.SqlCall;
import org.apache.calcite.sql.SqlFunction;
import org.apache.calcite.sql.SqlFunctionCategory;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.type.OperandTypes;
import org.apache.calcite.sql.type.SqlOperandTypeChecker;
import org.apache.calcite.sql.type.SqlReturnTypeInference;
import org.apache.calcite.sql.type.SqlTypeTransforms;
import org.apache.calcite.sql.type.SqlTypeUtil;
import org.apache.calcite.sql.validate.SqlValidator;
import org.apache.calcite.sql.validate.SqlValidatorScope;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/** A function that brings its own implementation. */
public final class NativeFunction extends SqlFunction {
  /** Takes and gives {@link Values}. */
  public interface Body {
    @Nullable Object of(@Nullable Object[] arguments, Execution run);
  }

  private final Body body;

  NativeFunction(
      String name, SqlReturnTypeInference result, SqlOperandTypeChecker operands, Body body) {
    super(
        name,
        SqlKind.OTHER_FUNCTION,
        result.andThen(SqlTypeTransforms.FORCE_NULLABLE),
        null,
        operands,
        SqlFunctionCategory.SYSTEM);
    this.body = body;
  }

  /** One that takes any arguments. */
  public static NativeFunction of(String name, LogicalType result, Body body) {
    return new NativeFunction(name, call -> Types.of(result), OperandTypes.VARIADIC, body);
  }

  /** One that gives null for a null. */
  static NativeFunction strict(
      String name, SqlReturnTypeInference result, SqlOperandTypeChecker operands, Calls.Body body) {
    return new NativeFunction(
        name, result, operands, (arguments, run) -> Calls.strictly(name, body, arguments, run));
  }

  /** Calcite would look the function up by its name. */
  @Override
  public RelDataType deriveType(SqlValidator validator, SqlValidatorScope scope, SqlCall call) {
    call.getOperandList().forEach(operand -> validator.deriveType(scope, operand));
    return validateOperands(validator, scope, call);
  }

  Expression compile(RexCall call, List<Expression> operands) {
    Conversion fitting =
        SqlTypeUtil.isDate(call.getType()) ? Conversion.rounding(call.getType()) : Conversion.NONE;
    return (row, run) -> fitting.of(body.of(Expression.all(operands, row, run), run), run);
  }
}
