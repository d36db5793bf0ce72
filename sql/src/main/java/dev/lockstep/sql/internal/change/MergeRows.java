package dev.lockstep.sql.internal.change;

import static java.util.Objects.requireNonNull;

import dev.lockstep.sql.internal.query.Execution;
import dev.lockstep.sql.internal.query.Plan;
import dev.lockstep.sql.internal.query.Planner;
import dev.lockstep.sql.internal.text.Command;
import dev.lockstep.sql.internal.text.Lexer;
import dev.lockstep.sql.internal.text.Token;
import dev.lockstep.sql.internal.value.Casts;
import dev.lockstep.sql.internal.value.SqlError;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import org.apache.flink.table.types.logical.BooleanType;
import org.jspecify.annotations.Nullable;

/**
 * MERGE: a query for the source's rows with their matches, and one for the target's rows that have
 * none. Each row has the target's columns, and then the conditions and values of the clauses.
 */
final class MergeRows implements Mutation {
  /** Without a setter, it deletes. */
  private record Action(Command.Match match, Cell condition, @Nullable Setter setter) {}

  private record Pass(Plan query, List<Action> actions, boolean joined) {}

  private final Command.Merge merge;
  private final Target target;
  private final Planner planner;
  private final List<Pass> passes = new ArrayList<>();

  MergeRows(Command.Merge merge, Target target, Planner planner) {
    this.merge = merge;
    this.target = target;
    this.planner = planner;
    List<Token> alias = List.of(merge.alias());
    List<Token> table = Lexer.compose("? AS ?", merge.table().tokens(), alias);
    plan(true, Lexer.compose("? LEFT JOIN ? ON (?)", merge.source(), table, merge.condition()));
    plan(
        false,
        Lexer.compose(
            "? WHERE NOT EXISTS (SELECT 1 FROM ? WHERE (?))",
            table,
            merge.source(),
            merge.condition()));
  }

  @Override
  public Target target() {
    return target;
  }

  @Override
  public void collect(Execution run, Pending changes) throws IOException {
    int keyColumn = target.layout.schema().positionOf(target.layout.schema().key().get(0));
    Set<List<@Nullable Object>> changed = new HashSet<>();
    for (Pass pass : passes) {
      for (Iterator<@Nullable Object[]> rows = pass.query.root().open(run); rows.hasNext(); ) {
        @Nullable Object[] row = rows.next();
        Command.Match match =
            !pass.joined
                ? Command.Match.ONLY_TARGET
                : row[keyColumn] == null ? Command.Match.ONLY_SOURCE : Command.Match.BOTH;
        Action action =
            pass.actions.stream()
                .filter(
                    each ->
                        each.match == match
                            && Boolean.TRUE.equals(
                                Casts.cast(
                                    each.condition.of(row, run), new BooleanType(), run.zone())))
                .findFirst()
                .orElse(null);
        if (action == null) {
          continue;
        }
        @Nullable Object[] after = action.setter == null ? null : action.setter.apply(row, run);
        if (match == Command.Match.ONLY_SOURCE) {
          changes.insert(requireNonNull(after));
        } else if (match == Command.Match.ONLY_TARGET
            || (changed.add(target.identityOf(row)) && run.hold(target.keyOf(row)) > 0)) {
          changes.replace(row, after);
        } else {
          throw new SqlError(
              SqlError.TOO_MANY_ROWS,
              "Several source rows would change the row %s of %s. Give the source one row for each."
                  .formatted(Target.describe(target.keyOf(row)), target.name()));
        }
      }
    }
  }

  private void plan(boolean joined, List<Token> from) {
    List<List<Token>> columns = new ArrayList<>();
    List<Action> actions =
        merge.clauses().stream()
            .filter(clause -> (clause.match() != Command.Match.ONLY_TARGET) == joined)
            .map(
                clause ->
                    new Action(
                        clause.match(),
                        Cell.of(
                            clause.condition(), columns, target.fields.size(), planner.context()),
                        setter(clause, columns)))
            .toList();
    if (!actions.isEmpty()) {
      passes.add(
          new Pass(
              planner.plan(
                  Lexer.compose(
                      "SELECT ?.* ? FROM ?", List.of(merge.alias()), Cell.listed(columns), from)),
              actions,
              joined));
    }
  }

  private @Nullable Setter setter(Command.Clause clause, List<List<Token>> columns) {
    List<Command.Assignment> assignments = clause.star() ? everyColumn() : clause.assignments();
    List<Token> named = Setter.columnsOf(assignments);
    if (clause.match() == Command.Match.ONLY_SOURCE) {
      return Setter.ofNewRow(
          target,
          named,
          Setter.valuesOf(assignments),
          columns,
          target.fields.size(),
          planner.context());
    }
    return assignments.isEmpty()
        ? null
        : Setter.of(
            target,
            target.positions(named, named.size()),
            Setter.valuesOf(assignments),
            columns,
            target.fields.size(),
            planner.context());
  }

  /** Each from the source's column of its name. */
  private List<Command.Assignment> everyColumn() {
    List<String> offered = planner.plan(Lexer.compose("SELECT * FROM ?", merge.source())).names();
    List<Token> source = merge.source();
    int end = source.size();
    // Its alias or name is the last word outside brackets.
    for (int depth = 0;
        depth > 0 || !source.get(end - 1).isName() || source.get(end - 1).is("WITH");
        end--) {
      depth += source.get(end - 1).is(")") ? 1 : source.get(end - 1).is("(") ? -1 : 0;
      if (end == 1) {
        throw source.get(0).error("With *, the source needs an alias. Give it one.");
      }
    }
    List<Token> alias = source.subList(end - 1, end);
    return target.fields.stream()
        .map(
            field ->
                new Command.Assignment(
                    Token.quoted(field.name()),
                    Lexer.compose(
                        "? . ?",
                        alias,
                        List.of(
                            Token.quoted(
                                new Token(Token.Kind.WORD, field.name(), 0, 0)
                                    .pick(offered)
                                    .orElseThrow(
                                        () ->
                                            source
                                                .get(0)
                                                .error(
                                                    "The source has no column '%s'. Name the columns instead of *."
                                                        .formatted(field.name()))))))))
        .toList();
  }
}
