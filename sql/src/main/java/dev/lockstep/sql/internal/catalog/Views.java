package dev.lockstep.sql.internal.catalog;

import static java.util.Objects.requireNonNull;

import dev.lockstep.committer.internal.timeline.Database;
import dev.lockstep.sql.internal.query.Plan;
import dev.lockstep.sql.internal.query.Planner;
import dev.lockstep.sql.internal.query.Source;
import dev.lockstep.sql.internal.text.Command;
import dev.lockstep.sql.internal.text.Lexer;
import dev.lockstep.sql.internal.text.Token;
import dev.lockstep.table.TableName;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;

/**
 * How a view is stored. It keeps the columns that it was created with, whatever its tables gain.
 */
final class Views {
  static final String FORMAT = "view";

  private Views() {}

  static Database.Relation define(Command.CreateView view, Planner planner) {
    Plan plan = planner.plan(view.query());
    List<String> names =
        view.columns().isEmpty() ? plan.names() : view.columns().stream().map(Token::text).toList();
    if (names.size() != plan.names().size()
        || Set.copyOf(names).size() < names.size()
        || Set.copyOf(plan.names()).size() < names.size()) {
      throw view.name()
          .table()
          .error("A view needs one name for each column of its query, and no name twice.");
    }
    String origins = Token.sql(plan.names().stream().map(Token::quoted).toList());
    return new Database.Relation(
        FORMAT,
        RowType.of(plan.types().toArray(LogicalType[]::new), names.toArray(String[]::new)),
        Map.of(
            "query",
            Token.sql(view.query()),
            "schema",
            planner.context().schema(),
            "origins",
            origins));
  }

  static Source sourceOf(TableName name, Database.Relation view) {
    UnaryOperator<String> part = key -> requireNonNull(view.options().get(key));
    return new Source.View(
        name,
        (RowType) view.rowType(),
        Lexer.tokens(part.apply("origins")).stream().map(Token::text).toList(),
        Lexer.tokens(part.apply("query")),
        part.apply("schema"));
  }
}
