package dev.lockstep.sql.internal.query;

import static java.util.Objects.requireNonNull;

import dev.lockstep.sql.internal.text.Lexer;
import dev.lockstep.sql.internal.text.Name;
import dev.lockstep.sql.internal.text.Token;
import dev.lockstep.sql.internal.value.Casts;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.flink.table.types.logical.LocalZonedTimestampType;
import org.jspecify.annotations.Nullable;

/**
 * Rewrites a query's tokens into what Calcite parses. A table that is read in a special way moves
 * into a made-up schema, which says how.
 */
final class Dialect {
  private static final String[] BEFORE_A_TABLE = {"FROM", "JOIN", "USING"};
  private static final Map<String, String> TYPES =
      Map.of("STRING", "VARCHAR", "TEXT", "VARCHAR", "BYTES", "VARBINARY");

  /** A table with time travel or with the hint. */
  record Special(Name name, @Nullable String point, boolean hinted) {}

  final List<Token> tokens = new ArrayList<>();

  /** By their made-up schemas. */
  final Map<String, Special> specials = new HashMap<>();

  private final List<Token> given;
  private final Planner.Context context;
  private int at;

  Dialect(List<Token> given, Planner.Context context) {
    this.given = given;
    this.context = context;
    while (at < given.size()) {
      rewrite(given.get(at));
    }
  }

  private void rewrite(Token token) {
    boolean qualified = last(1).is(".");
    if (accept("WITH ( allow_nontransactional_read =")) {
      hint(token);
    } else if (accept("FOR SYSTEM_TIME AS OF")
        || accept("FOR VERSION AS OF")
        || accept("VERSION AS OF")
        || accept("TIMESTAMP AS OF")) {
      move(tokens.size(), point(token), false, token);
    } else if (!qualified && accept("CURRENT_TIMESTAMP")) {
      put(token, peek(0).is("(") ? "NOW" : "NOW()");
    } else {
      at++;
      if (token.kind() == Token.Kind.PARAMETER) {
        parameter(token);
      } else if (token.is("DEFAULT") && peek(0).is(".")) {
        tokens.add(new Token(Token.Kind.QUOTED, "default", token.line(), token.column()));
      } else if (token.is("STRING", "TEXT", "BYTES")
          && (last(1).is("::") || (last(1).is("AS") && isInCast()))) {
        put(token, requireNonNull(TYPES.get(token.text().toUpperCase(Locale.ROOT))));
      } else if (token.is("TIMESTAMPTZ", "TIMESTAMP_LTZ")
          && (last(1).is("::", "AS") || peek(0).kind() == Token.Kind.STRING)) {
        put(token, "TIMESTAMP WITH LOCAL TIME ZONE");
      } else {
        tokens.add(token);
      }
    }
  }

  private void parameter(Token token) {
    Object value = context.parameter(token);
    if (value instanceof Long count && last(1).is("LIMIT", "OFFSET", "FIRST", "NEXT")) {
      put(token, count.toString());
    } else {
      put(token, value == null ? "NULL" : '"' + Functions.PARAMETER + "\"(" + token.text() + ")");
    }
  }

  /** It stands after the table's name, or after its alias. */
  private void hint(Token start) {
    boolean allowed = accept("TRUE");
    if ((!allowed && !accept("FALSE")) || !accept(")")) {
      throw start.error("Syntax error: write WITH (allow_nontransactional_read = true).");
    }
    int alias = last(2).is("AS") ? 2 : last(2).isName() && !last(2).is(BEFORE_A_TABLE) ? 1 : 0;
    move(tokens.size() - alias, null, allowed, start);
  }

  private String point(Token start) {
    boolean time = accept("TIMESTAMP") || !(start.is("VERSION") || given.get(at - 3).is("VERSION"));
    Token literal = peek(0);
    at++;
    Object value =
        literal.kind() == Token.Kind.PARAMETER
            ? context.parameter(literal)
            : literal.kind() == Token.Kind.STRING || literal.kind() == Token.Kind.NUMBER
                ? literal.text()
                : null;
    if (value == null) {
      throw start.error(
          "Time travel takes a constant: VERSION AS OF 12, VERSION AS OF 'tag', or FOR SYSTEM_TIME"
              + " AS OF TIMESTAMP '2026-01-31 12:00:00'.");
    }
    return String.valueOf(
        time ? Casts.cast(value, new LocalZonedTimestampType(9), context.zone()) : value);
  }

  /** Moves the name that ends before a token into a schema of its own. */
  private void move(int end, @Nullable String point, boolean hinted, Token cause) {
    if (end < 1 || !tokens.get(end - 1).isName()) {
      throw cause.error("Syntax error: this must follow a table's name.");
    }
    boolean qualified = end >= 3 && tokens.get(end - 2).is(".");
    Token table = tokens.get(end - 1);
    String schema = "$" + specials.size();
    specials.put(
        schema,
        new Special(new Name(qualified ? tokens.get(end - 3) : null, table), point, hinted));
    List<Token> name = tokens.subList(end - (qualified ? 3 : 1), end);
    name.clear();
    name.addAll(new Name(Token.quoted(schema), table).tokens());
  }

  private boolean isInCast() {
    int depth = 0;
    for (int back = 1; back < tokens.size(); back++) {
      depth += last(back).is(")") ? 1 : last(back).is("(") ? -1 : 0;
      if (depth < 0) {
        return last(back + 1).is("CAST", "TRY_CAST");
      }
    }
    return false;
  }

  private void put(Token place, String sql) {
    Lexer.tokens(sql)
        .forEach(
            token ->
                tokens.add(new Token(token.kind(), token.text(), place.line(), place.column())));
  }

  private boolean accept(String phrase) {
    String[] words = phrase.split(" ");
    boolean next = IntStream.range(0, words.length).allMatch(i -> peek(i).is(words[i]));
    at += next ? words.length : 0;
    return next;
  }

  private Token peek(int ahead) {
    return at + ahead < given.size()
        ? given.get(at + ahead)
        : new Token(Token.Kind.OTHER, "", 0, 0);
  }

  private Token last(int back) {
    return back <= tokens.size()
        ? tokens.get(tokens.size() - back)
        : new Token(Token.Kind.OTHER, "", 0, 0);
  }
}
