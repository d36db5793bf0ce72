package dev.lockstep.server.internal.pgcatalog;

import dev.lockstep.sql.internal.text.Lexer;
import dev.lockstep.sql.internal.text.Token;
import dev.lockstep.sql.internal.text.Words;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Most of {@code pg_catalog} describes what Lockstep does not have, such as triggers. A query that
 * needs a row of such a table has no rows itself, whatever else it says, so it is replaced by one
 * that has only its column names.
 */
public final class EmptyCatalogs {
  private static final String[] EMPTY = {
    "pg_collation",
    "pg_depend",
    "pg_enum",
    "pg_extension",
    "pg_foreign_table",
    "pg_inherits",
    "pg_opclass",
    "pg_policy",
    "pg_proc",
    "pg_publication",
    "pg_rewrite",
    "pg_sequence",
    "pg_statistic_ext",
    "pg_trigger"
  };

  private EmptyCatalogs() {}

  public static List<Token> prune(List<Token> statement) {
    if (statement.stream().noneMatch(token -> token.is(EMPTY))) {
      return statement;
    }
    List<Token> pruned = new ArrayList<>();
    for (int at = 0; at < statement.size(); at++) {
      List<Token> select =
          statement.get(at).is("SELECT")
              ? new Words(statement.subList(at, statement.size()))
                  .until("UNION", "EXCEPT", "INTERSECT")
              : List.of();
      if (needsEmptyTable(select)) {
        pruned.addAll(withoutRows(select));
        at += select.size() - 1;
      } else {
        pruned.add(statement.get(at));
      }
    }
    return pruned;
  }

  /**
   * An outer join needs no row, and nor does a count. A name without its schema may be a user's
   * table.
   */
  private static boolean needsEmptyTable(List<Token> select) {
    List<Token> own = outsideBrackets(select);
    return own.stream().noneMatch(token -> token.is("COUNT", "RIGHT", "FULL"))
        && IntStream.range(4, own.size())
            .anyMatch(
                at ->
                    own.get(at).is(EMPTY)
                        && own.get(at - 2).is("pg_catalog")
                        && own.get(at - 3).is("FROM", "JOIN", ",")
                        && !own.get(at - 4).is("LEFT", "OUTER"));
  }

  private static List<Token> withoutRows(List<Token> select) {
    Words words = new Words(select);
    List<String> columns = new ArrayList<>();
    do {
      List<Token> column = words.until(",", "FROM");
      Token last = column.get(column.size() - 1);
      columns.add(
          "NULL AS " + Token.quoted(last.isName() ? last.text() : "column" + columns.size()).sql());
    } while (words.accept(","));
    return Lexer.tokens(
        "SELECT %s FROM (VALUES (0)) AS nothing WHERE FALSE".formatted(String.join(", ", columns)));
  }

  private static List<Token> outsideBrackets(List<Token> tokens) {
    List<Token> outside = new ArrayList<>();
    int depth = 0;
    for (Token token : tokens) {
      depth += token.is("(", "[") ? 1 : token.is(")", "]") ? -1 : 0;
      if (depth == 0) {
        outside.add(token);
      }
    }
    return outside;
  }
}
