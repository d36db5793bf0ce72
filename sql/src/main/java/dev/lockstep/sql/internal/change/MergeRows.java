package dev.lockstep.sql.internal.change;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import dev.lockstep.sql.internal.query.Execution;
import dev.lockstep.sql.internal.query.Plan;
import dev.lockstep.sql.internal.query.Planner;
import dev.lockstep.sql.internal.text.Command;
import dev.lockstep.sql.internal.text.Lexer;
import dev.lockstep.sql.internal.text.Token;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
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
    plan(true);
    plan(false);
  }

  @Override
  public Target target() {
    return target;
  }

  @Override
  public void collect(Execution run, Pending changes) throws IOException {
    Set<List<@Nullable Object>> changed = new HashSet<>();
    for (Pass pass : passes) {
      for (Iterator<@Nullable Object[]> rows = pass.query.root().open(run); rows.hasNext(); ) {
        @Nullable Object[] row = rows.next();
        Command.Match match =
            !pass.joined
                ? Command.Match.ONLY_TARGET
                : target.isPresent(row) ? Command.Match.BOTH : Command.Match.ONLY_SOURCE;
        Action action =
            pass.actions.stream()
                .filter(each -> each.match == match && each.condition.holds(row, run))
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
          throw target.changedTwice(row);
        }
      }
    }
  }

  private void plan(boolean joined) {
    List<List<Token>> columns = new ArrayList<>();
    List<List<Token>> ofSource = new ArrayList<>();
    List<Action> actions = new ArrayList<>();
    for (Command.Clause clause : merge.clauses()) {
      if ((clause.match() != Command.Match.ONLY_TARGET) == joined) {
        int first = columns.size();
        Cell condition =
            Cell.of(clause.condition(), columns, target.fields.size(), planner.context());
        actions.add(new Action(clause.match(), condition, setter(clause, columns)));
        if (clause.match() == Command.Match.ONLY_SOURCE) {
          columns.subList(first, columns.size()).replaceAll(value -> inSource(value, ofSource));
        }
      }
    }
    if (actions.isEmpty()) {
      return;
    }
    List<Token> alias = List.of(merge.alias());
    List<Token> table = Lexer.compose("? AS ?", merge.table().tokens(), alias);
    List<Token> source =
        ofSource.isEmpty()
            ? merge.source()
            : Lexer.compose(
                "(SELECT * ? FROM ?) AS ?",
                Cell.listed(ofSource),
                merge.source(),
                List.of(sourceAlias().orElse(Token.quoted("$SOURCE"))));
    List<Token> from =
        joined
            ? Lexer.compose("? LEFT JOIN ? ON (?)", source, table, merge.condition())
            : Lexer.compose(
                "? WHERE NOT EXISTS (SELECT 1 FROM ? WHERE (?))", table, source, merge.condition());
    passes.add(
        new Pass(
            planner.plan(Lexer.compose("SELECT ?.* ? FROM ?", alias, Cell.listed(columns), from)),
            actions,
            joined));
  }

  /**
   * A row without a match has no target, so its bare names are the source's. A value that could
   * also mean the target's columns becomes a column of the source, where it cannot see them.
   */
  private List<Token> inSource(List<Token> value, List<List<Token>> ofSource) {
    boolean ambiguous =
        IntStream.range(1, value.size())
            .filter(i -> value.get(i).isName() && !value.get(i - 1).is("."))
            .anyMatch(
                i ->
                    target.fields.stream()
                        .anyMatch(field -> field.name().equalsIgnoreCase(value.get(i).text())));
    if (!ambiguous) {
      return value;
    }
    List<Token> name = List.of(Token.quoted("$VALUE" + ofSource.size()));
    ofSource.add(Lexer.compose("? AS ?", value, name));
    return name;
  }

  /** The source's alias or name, which is its last word outside brackets. */
  private Optional<Token> sourceAlias() {
    int depth = 0;
    for (Token token : Lists.reverse(merge.source())) {
      if (depth == 0 && token.isName() && !token.is("WITH")) {
        return Optional.of(token);
      }
      depth += token.is(")") ? 1 : token.is("(") ? -1 : 0;
    }
    return Optional.empty();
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
        : Setter.of(target, assignments, columns, target.fields.size(), planner.context());
  }

  /** Each from the source's column of its name. */
  private List<Command.Assignment> everyColumn() {
    List<String> offered = planner.plan(Lexer.compose("SELECT * FROM ?", merge.source())).names();
    List<Token> source = merge.source();
    List<Token> alias =
        List.of(
            sourceAlias()
                .orElseThrow(
                    () -> source.get(0).error("With *, the source needs an alias. Give it one.")));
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
