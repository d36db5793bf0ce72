package dev.lockstep.sql.internal.query;

import dev.lockstep.sql.internal.text.Lexer;
import dev.lockstep.sql.internal.text.Name;
import dev.lockstep.sql.internal.text.Token;
import dev.lockstep.sql.internal.value.Casts;
import dev.lockstep.sql.internal.value.SqlError;
import dev.lockstep.sql.internal.value.StoredValues;
import dev.lockstep.table.internal.storage.RecentlyUsed;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.IntFunction;
import javax.crypto.Mac;
import org.apache.calcite.plan.RelOptUtil;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Project;
import org.apache.calcite.rel.core.TableScan;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexUtil;
import org.apache.calcite.rex.RexVisitorImpl;
import org.apache.flink.table.types.logical.BooleanType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.VarBinaryType;
import org.apache.flink.table.types.logical.VarCharType;
import org.jspecify.annotations.Nullable;

/**
 * An expression of a pipeline's transform, planned. It gives the same value whenever it has the
 * same row.
 */
public final class Formula {
  private static final String ROW = "$ROW";
  private static final long MOST_BYTES = 64 << 20;
  private static final Set<String> OF_THE_MOMENT = Set.of("NOW", "UUID", "RAND", "RAND_INTEGER");
  private static final RecentlyUsed<List<Object>, Formula> PLANNED =
      new RecentlyUsed<>(10_000, formula -> 1);

  private static final Source.Finder NO_TABLES =
      new Source.Finder() {
        @Override
        public boolean mayFind(Name name, String schema) {
          return false;
        }

        @Override
        public Source find(Name name, String schema, @Nullable String point, boolean hinted) {
          throw beyondTheRow();
        }
      };

  /** Takes and gives values in Flink's internal form. For one thread. */
  public interface Evaluator {
    /**
     * {@code inputs} gives a column's value by its position, and is asked only for the {@link
     * #inputs}.
     */
    @Nullable Object of(IntFunction<@Nullable Object> inputs);
  }

  private final RowType columns;
  private final RexNode node;
  private final List<ValueList> lists;
  private final LogicalType type;
  private final int[] inputs;

  private Formula(RowType columns, RexNode node, List<ValueList> lists) {
    this.columns = columns;
    this.node = node;
    this.lists = lists;
    type = unbounded(Types.of(node.getType()));
    inputs = RelOptUtil.InputFinder.bits(node).toArray();
  }

  /**
   * Throws {@link SqlError} for an expression that is malformed, or needs more than one row of some
   * columns.
   */
  public static Formula plan(List<Token> tokens, RowType columns) {
    List<Object> key = List.of(Token.sql(tokens), columns);
    Formula formula = PLANNED.get(key);
    if (formula == null) {
      formula = translate(tokens, columns);
      // Some functions are refused only by the compiler.
      formula.expression();
      PLANNED.put(key, formula);
    }
    return formula;
  }

  public LogicalType type() {
    return type;
  }

  /** The names of the columns that it reads. */
  public List<String> inputs() {
    return Arrays.stream(inputs).mapToObj(columns.getFieldNames()::get).toList();
  }

  public RowType columns() {
    return columns;
  }

  /**
   * {@code hash} is that of {@code HMAC_SHA256}. A failure is a {@link SqlError}, which may quote a
   * value.
   */
  public Evaluator compile(@Nullable Mac hash) {
    Expression expression = expression();
    Execution run =
        new Execution(Reads.SNAPSHOT, new Execution.Setting(ZoneOffset.UTC, MOST_BYTES, () -> {}))
            .with(Collections.singletonList(hash));
    @Nullable Object[] row = new Object[columns.getFieldCount()];
    return values -> {
      for (int input : inputs) {
        row[input] = StoredValues.plain(values.apply(input), columns.getTypeAt(input));
      }
      return StoredValues.stored(Casts.cast(expression.of(row, run), type, ZoneOffset.UTC), type);
    };
  }

  private Expression expression() {
    return new Compiler(lists, new Outline()).scalars.compile(node);
  }

  private static Formula translate(List<Token> tokens, RowType columns) {
    for (int i = 0; i + 1 < tokens.size(); i++) {
      String word = tokens.get(i).text().toUpperCase(Locale.ROOT);
      if (tokens.get(i + 1).is("(")
          && (OF_THE_MOMENT.contains(word)
              || (word.equals("UNIX_TIMESTAMP")
                  && i + 2 < tokens.size()
                  && tokens.get(i + 2).is(")")))) {
        throw changing(word);
      }
    }
    // With one more column, the query is never the table itself.
    List<RowType.RowField> fields = new ArrayList<>(columns.getFields());
    fields.add(new RowType.RowField(ROW, new BooleanType()));
    Planner planner =
        new Planner(
            new Planner.Context(NO_TABLES, "", ZoneOffset.UTC, List.of()),
            TransformCalls.FUNCTIONS);
    RelNode query =
        planner.translate(
            Lexer.compose(
                "SELECT (?) FROM ?", TransformCalls.respell(tokens), List.of(Token.quoted(ROW))),
            "",
            Map.of(
                ROW,
                new Source.Outside(new RowType(fields), run -> Collections.emptyIterator(), null)));
    if (!(query instanceof Project project)
        || !(project.getInput() instanceof TableScan)
        || project.getProjects().size() > 1
        || project.containsOver()
        || RexUtil.SubQueryFinder.containsSubQuery(project)) {
      throw beyondTheRow();
    }
    RexNode node = project.getProjects().get(0);
    node.accept(
        new RexVisitorImpl<Boolean>(true) {
          @Override
          public Boolean visitCall(RexCall call) {
            if (call.getOperator().isDynamicFunction() || !call.getOperator().isDeterministic()) {
              throw changing(call.getOperator().getName());
            }
            if (call.getOperator().getName().equals("NOW")) {
              throw changing("CURRENT_TIMESTAMP");
            }
            visitEach(call.getOperands());
            return true;
          }
        });
    return new Formula(columns, node, planner.lists);
  }

  /** As the columns that a pipeline copies are. */
  private static LogicalType unbounded(LogicalType type) {
    return switch (type.getTypeRoot()) {
      case VARCHAR -> VarCharType.STRING_TYPE;
      case VARBINARY -> new VarBinaryType(VarBinaryType.MAX_LENGTH);
      default -> type;
    };
  }

  private static SqlError changing(String function) {
    return new SqlError(
        SqlError.INVALID,
        "%s would give another result in a reload. Work it out as you read.".formatted(function));
  }

  private static SqlError beyondTheRow() {
    return new SqlError(
        SqlError.INVALID,
        "An expression gives one value from one row, with no subquery, aggregate or window.");
  }
}
