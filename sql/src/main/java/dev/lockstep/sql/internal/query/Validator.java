package dev.lockstep.sql.internal.query;

import static dev.lockstep.sql.internal.query.Types.FACTORY;

import java.util.List;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rel.type.RelDataTypeFactory;
import org.apache.calcite.sql.SqlBasicCall;
import org.apache.calcite.sql.SqlCall;
import org.apache.calcite.sql.SqlCallBinding;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.SqlNode;
import org.apache.calcite.sql.SqlNumericLiteral;
import org.apache.calcite.sql.SqlOperatorTable;
import org.apache.calcite.sql.SqlSelect;
import org.apache.calcite.sql.type.SqlTypeName;
import org.apache.calcite.sql.type.SqlTypeUtil;
import org.apache.calcite.sql.validate.SelectNamespace;
import org.apache.calcite.sql.validate.SqlConformanceEnum;
import org.apache.calcite.sql.validate.SqlMonotonicity;
import org.apache.calcite.sql.validate.SqlValidator;
import org.apache.calcite.sql.validate.SqlValidatorCatalogReader;
import org.apache.calcite.sql.validate.SqlValidatorImpl;
import org.apache.calcite.sql.validate.SqlValidatorScope;
import org.apache.calcite.sql.validate.implicit.TypeCoercionImpl;
import org.jspecify.annotations.Nullable;

/** Calcite's check of names and types, with our {@link ResultTypes} and a bound on its work. */
final class Validator extends SqlValidatorImpl {
  private static final Config CONFIG =
      Config.DEFAULT
          .withConformance(SqlConformanceEnum.LENIENT)
          .withIdentifierExpansion(true)
          .withTypeCoercionFactory(Coercion::new);

  private final Effort effort;

  Validator(SqlOperatorTable functions, SqlValidatorCatalogReader catalog, Effort effort) {
    super(functions, catalog, FACTORY, CONFIG);
    this.effort = effort;
  }

  @Override
  public RelDataType deriveType(SqlValidatorScope scope, SqlNode node) {
    effort.step();
    if (node instanceof SqlBasicCall sum
        && (sum.getKind() == SqlKind.PLUS || sum.getKind() == SqlKind.MINUS)
        && sum.operandCount() == 2) {
      RelDataType left = deriveType(scope, sum.operand(0));
      PostgresFunctions.arithmetic(sum.getKind(), left, deriveType(scope, sum.operand(1)))
          .ifPresent(sum::setOperator);
    }
    RelDataType type = effort.admit(super.deriveType(scope, node));
    if (node instanceof SqlCall call && ResultTypes.NAMES.contains(call.getOperator().getName())) {
      List<RelDataType> operands = call.getOperandList().stream().map(this::knownType).toList();
      type =
          FACTORY.createTypeWithNullability(
              ResultTypes.of(call, operands, type), type.isNullable());
      setValidatedNodeType(call, type);
    }
    return type;
  }

  /**
   * Only streams need to know whether a column rises, and the search doubles with each subquery.
   */
  @Override
  protected SelectNamespace createSelectNamespace(SqlSelect select, SqlNode enclosing) {
    return new SelectNamespace(this, select, enclosing) {
      @Override
      public SqlMonotonicity getMonotonicity(String column) {
        return SqlMonotonicity.NOT_MONOTONIC;
      }
    };
  }

  private RelDataType knownType(SqlNode operand) {
    RelDataType type = getValidatedNodeTypeIfKnown(operand);
    return type == null ? unknownType : type;
  }

  private static final class Coercion extends TypeCoercionImpl {
    Coercion(RelDataTypeFactory types, SqlValidator validator) {
      super(types, validator);
    }

    /** Calcite would take any number but 0 for true. */
    @Override
    protected boolean booleanEquality(SqlCallBinding call, RelDataType left, RelDataType right) {
      return call.operands().stream()
              .noneMatch(
                  operand ->
                      operand instanceof SqlNumericLiteral number
                          && !List.of("0", "1").contains(number.toValue()))
          && super.booleanEquality(call, left, right);
    }

    /** Leaves a time from a parameter to {@link Conversion#toCompare}. */
    @Override
    public @Nullable RelDataType commonTypeForBinaryComparison(
        @Nullable RelDataType a, @Nullable RelDataType b) {
      if (a == null
          || b == null
          || !SqlTypeUtil.isAtomic(a)
          || !(TypeRules.isBound(a) || TypeRules.isBound(b))) {
        return super.commonTypeForBinaryComparison(a, b);
      }
      if (SqlTypeUtil.isDatetime(a)
          && SqlTypeUtil.isDatetime(b)
          && !SqlTypeUtil.isDate(a)
          && !SqlTypeUtil.isDate(b)) {
        return null;
      }
      RelDataType common = super.commonTypeForBinaryComparison(a, b);
      return common != null && common.getSqlTypeName() == SqlTypeName.TIMESTAMP_TZ
          ? FACTORY.createSqlType(SqlTypeName.TIMESTAMP, TypeRules.BOUND_TIME)
          : common;
    }
  }
}
