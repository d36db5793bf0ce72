package dev.lockstep.server.internal.pgcatalog;

import dev.lockstep.sql.internal.text.Lexer;
import dev.lockstep.sql.internal.text.Token;
import dev.lockstep.sql.internal.text.Words;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Clients read a key's columns with functions that give a row for each element of an array. Those
 * become a join with UNNEST.
 */
public final class SetFunctions {
  private static final String EXPAND = "_pg_expandarray";

  /** What each gives, of the array and of its position {@code "$each".n}. */
  private static final Map<String, String> VALUES =
      Map.of(
          "unnest",
          "(?)[\"$each\".n]",
          "generate_subscripts",
          "\"$each\".n",
          EXPAND,
          "CAST(ROW(\"$each\".x, \"$each\".n) AS ROW<x INT, n INT>)");

  private SetFunctions() {}

  public static List<Token> join(List<Token> statement) {
    if (statement.stream().noneMatch(token -> token.is("generate_subscripts", EXPAND))) {
      return statement;
    }
    List<Token> tokens = new ArrayList<>(statement);
    // From the last, so that a subquery takes its own calls first.
    for (int at = tokens.size() - 2; at >= 0; at--) {
      if (tokens.get(at).is("SELECT")) {
        rewrite(tokens.subList(at + 1, tokens.size()));
      }
    }
    return tokens;
  }

  /** Takes the tokens after a SELECT. */
  private static void rewrite(List<Token> rest) {
    List<Token> array = List.of();
    List<Token> columns = rest.subList(0, new Words(rest).until("FROM").size());
    for (int at = 0; at + 2 < columns.size(); at++) {
      String value = VALUES.get(columns.get(at).text());
      if (value != null && columns.get(at + 1).is("(")) {
        List<Token> arguments = new Words(columns.subList(at + 2, columns.size())).until();
        array = List.copyOf(new Words(arguments).until(","));
        int start = at > 1 && columns.get(at - 1).is(".") ? at - 2 : at;
        columns.subList(start, Math.min(columns.size(), at + 3 + arguments.size())).clear();
        columns.addAll(start, Lexer.compose(value, array));
      }
    }
    if (!array.isEmpty()) {
      rest.addAll(
          new Words(rest).until("WHERE", "GROUP", "ORDER").size(),
          Lexer.compose("CROSS JOIN UNNEST(?) WITH ORDINALITY AS \"$each\" (x, n)", array));
    }
  }
}
