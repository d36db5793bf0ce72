package dev.lockstep.sql.internal;

import static java.util.Objects.requireNonNullElseGet;

import dev.lockstep.sql.internal.query.Execution;
import dev.lockstep.sql.internal.query.Plan;
import dev.lockstep.sql.internal.query.Planner;
import dev.lockstep.sql.internal.query.Variables;
import dev.lockstep.sql.internal.text.Command;
import dev.lockstep.sql.internal.text.Lexer;
import dev.lockstep.sql.internal.text.Token;
import dev.lockstep.sql.internal.value.SqlError;
import dev.lockstep.table.internal.config.Count;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A statement that steers a block, planned. */
interface Directive {
  /** Returns how many of the next statements to pass by. */
  int run(Execution run);

  static Directive of(Command.Procedural command, Planner planner) {
    if (command instanceof Command.Assert assertion) {
      Plan condition = test(assertion.condition(), planner);
      return run -> {
        if (!holds(condition, run)) {
          throw new SqlError(
              SqlError.ASSERTION_FAILED,
              "ASSERT failed: "
                  + requireNonNullElseGet(
                      assertion.message(), () -> Token.sql(assertion.condition())));
        }
        return 0;
      };
    }
    if (command instanceof Command.SkipUnless skip) {
      Plan condition = test(skip.condition(), planner);
      return run -> holds(condition, run) ? 0 : skip.statements();
    }
    if (command instanceof Command.Signal signal) {
      Plan message = planner.plan(Lexer.compose("SELECT CAST((?) AS STRING)", signal.message()));
      return run -> {
        throw new SqlError(
            signal.state(),
            Objects.toString(
                message.root().open(run).next()[0],
                "The block has signalled SQLSTATE " + signal.state() + "."));
      };
    }
    if (command instanceof Command.Declare declare) {
      Plan value = planner.planToStore(Lexer.compose("SELECT (?)", declare.value()));
      return assigning(List.of(planner.variables().declare(declare.name(), declare.type())), value);
    }
    Command.Assign assign = (Command.Assign) command;
    Plan query = planner.planToStore(assign.query());
    if (query.names().size() != assign.variables().size()) {
      throw assign
          .variables()
          .get(0)
          .error(
              "This has %s and %s. Give one variable for each."
                  .formatted(
                      Count.of(query.names().size(), "column"),
                      Count.of(assign.variables().size(), "variable")));
    }
    return assigning(assign.variables().stream().map(planner.variables()::named).toList(), query);
  }

  private static Plan test(List<Token> condition, Planner planner) {
    return planner.plan(Lexer.compose("SELECT (?) IS TRUE", condition));
  }

  private static boolean holds(Plan condition, Execution run) {
    return Boolean.TRUE.equals(condition.root().open(run).next()[0]);
  }

  private static Directive assigning(List<Variables.Variable> variables, Plan query) {
    return run -> {
      Iterator<@Nullable Object[]> rows = query.root().open(run);
      @Nullable Object[] row = rows.hasNext() ? rows.next() : new Object[variables.size()];
      if (rows.hasNext()) {
        throw new SqlError(
            SqlError.TOO_MANY_ROWS,
            "A SELECT … INTO has given several rows. Aggregate them, or narrow it.");
      }
      IntStream.range(0, row.length).forEach(i -> variables.get(i).set(row[i], run));
      return 0;
    };
  }
}
