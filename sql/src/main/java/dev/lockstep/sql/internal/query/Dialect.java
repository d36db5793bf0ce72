package dev.lockstep.sql.internal.query;

import dev.lockstep.sql.internal.text.Lexer;
import dev.lockstep.sql.internal.text.Name;
import dev.lockstep.sql.internal.text.Token;
import dev.lockstep.sql.internal.text.TypeName;
import dev.lockstep.sql.internal.value.Casts;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.flink.table.types.logical.LocalZonedTimestampType;
import org.jspecify.annotations.Nullable;

/**
 * Rewrites a query's tokens into what Calcite parses. A table that is read in a special way moves
 * into a made-up schema, which says how.
 */
final class Dialect {
  /**
   * Stands for the value in {@code value[CAST(this AS type)]}, which binds as {@code ::} should.
   */
  static final String OPERAND = "$OPERAND";

  /** Its call, with a number, stands for a {@link ValueList}. */
  static final String LIST = "$LIST";

  private static final String[] BEFORE_A_TABLE = {"FROM", "JOIN", "USING"};
  private static final String[] ZONED = {
    "TIMESTAMPTZ", "TIMESTAMP_LTZ", "TIMESTAMP WITH TIME ZONE", "TIMESTAMP WITH LOCAL TIME ZONE"
  };

  /** A table with time travel or with the hint. */
  record Special(Name name, @Nullable String point, boolean hinted) {}

  final List<Token> tokens = new ArrayList<>();

  /** By their made-up schemas. */
  final Map<String, Special> specials = new HashMap<>();

  /** Where the query uses a variable. */
  final List<Token> variablesUsed = new ArrayList<>();

  private final List<Token> given;
  private final Variables variables;
  private final Planner.Context context;
  private final List<ValueList> lists;

  /** For each bracket that is open, whether it is a cast's. */
  private final Deque<Boolean> brackets = new ArrayDeque<>();

  private int at;

  /** The {@code lists} get those of this query. */
  Dialect(List<Token> given, Planner.Context context, List<ValueList> lists, Variables variables) {
    this.given = given;
    this.variables = variables;
    this.context = context;
    this.lists = lists;
    while (at < given.size()) {
      Token token = given.get(at);
      if (token.kind() != Token.Kind.WORD || last(1).is(".") || !rewritePhrase(token)) {
        at++;
        rewrite(token);
      }
    }
  }

  /** Returns whether a phrase started at the token. */
  private boolean rewritePhrase(Token token) {
    int start = at;
    if (accept("WITH ( allow_nontransactional_read =")) {
      hint(token);
    } else if (accept(
        "FOR SYSTEM_TIME AS OF", "FOR VERSION AS OF", "VERSION AS OF", "TIMESTAMP AS OF")) {
      move(tokens.size(), point(token), false, token);
    } else if (accept("CURRENT_TIMESTAMP")) {
      put(token, peek(0).is("(") ? "NOW" : "NOW()");
    } else if (accept("DATE_TRUNC (")) {
      put(token, "\"%s\"(".formatted(PostgresFunctions.DATE_TRUNC));
      brackets.push(false);
    } else if (accept("AT TIME ZONE") && at < given.size()) {
      put(token, "[TIMEZONE(\"%s\",".formatted(OPERAND));
      rewrite(given.get(at++));
      put(token, ")]");
    } else if (token.is("INTERVAL")
        && peek(1).kind() == Token.Kind.STRING
        && WordedInterval.isOne(peek(1))) {
      put(token, WordedInterval.sql(peek(1)));
      at += 2;
    } else if (accept(ZONED) && peek(0).kind() == Token.Kind.STRING) {
      zonedLiteral(token);
    } else {
      at = start;
    }
    return at > start;
  }

  private void rewrite(Token token) {
    if (token.kind() == Token.Kind.PARAMETER) {
      parameter(token);
    } else if (!last(1).is(".", "AS") && !peek(0).is(".", "(") && variables.has(token)) {
      variable(token);
    } else if (token.is("DEFAULT") && peek(0).is(".")) {
      tokens.add(new Token(Token.Kind.QUOTED, "default", token.line(), token.column()));
    } else if (token.is("::") && at < given.size()) {
      put(token, "[CAST(\"%s\" AS %s)]".formatted(OPERAND, type()));
    } else {
      if (token.is("(")) {
        brackets.push(last(1).is("CAST", "TRY_CAST"));
      } else if (token.is(")")) {
        brackets.poll();
      }
      tokens.add(token);
      if (token.is("IN")) {
        list(token);
      } else if (token.is("AS") && Boolean.TRUE.equals(brackets.peek()) && seesColumnType()) {
        put(peek(0), type());
      }
    }
  }

  /** Calcite would read it as UTC, and refuse an offset. */
  private void zonedLiteral(Token start) {
    Token text = given.get(at++);
    put(
        start,
        "CAST(%s AS TIMESTAMP(%d) WITH LOCAL TIME ZONE)"
            .formatted(text.sql(), text.text().matches(".*\\.\\d{7}.*") ? Types.FINEST_SECOND : 6));
  }

  private boolean seesColumnType() {
    return peek(0).isName() && !peek(0).is("INTERVAL") && !(peek(0).is("ROW") && peek(1).is("("));
  }

  private String type() {
    TypeName name = TypeName.read(given.subList(at, given.size()));
    at += name.length();
    StringBuilder sql = new StringBuilder(Types.sql(name.type()));
    while (accept("ARRAY")) {
      sql.append(" ARRAY");
    }
    return sql.toString();
  }

  private void list(Token place) {
    ValueList.Reader reader = new ValueList.Reader(given, at, context);
    reader
        .read()
        .ifPresent(
            list -> {
              at = reader.end();
              if (!lists.contains(list)) {
                lists.add(list);
              }
              put(place, "(\"%s\"(%d))".formatted(LIST, lists.indexOf(list)));
            });
  }

  /** A variable that is a whole column of a query without FROM gives that column its name. */
  private void variable(Token token) {
    boolean isColumn =
        brackets.isEmpty()
            && last(1).is("SELECT", ",")
            && (at == given.size() || peek(0).is(","))
            && given.stream().noneMatch(word -> word.is("FROM", "ORDER"));
    boolean isOwnAlias = peek(0).is("AS") && peek(1).text().equalsIgnoreCase(token.text());
    if (!isOwnAlias) {
      variablesUsed.add(token);
    }
    put(
        token,
        variables.callOf(token) + (isColumn ? " AS " + Token.quoted(token.text()).sql() : ""));
  }

  private void parameter(Token token) {
    Object value = context.parameter(token);
    if (last(1).is("LIMIT", "OFFSET", "FIRST", "NEXT")
        && String.valueOf(value).matches("-?\\d{1,19}")) {
      put(token, String.valueOf(value));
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
    boolean time =
        accept(ZONED)
            || accept("TIMESTAMP")
            || !(start.is("VERSION") || given.get(at - 3).is("VERSION"));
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

  private void put(Token place, String sql) {
    Lexer.tokens(sql)
        .forEach(
            token ->
                tokens.add(new Token(token.kind(), token.text(), place.line(), place.column())));
  }

  /** Passes the first of some phrases that comes next, if any does. */
  private boolean accept(String... phrases) {
    for (String phrase : phrases) {
      String[] words = phrase.split(" ");
      if (IntStream.range(0, words.length).allMatch(i -> peek(i).is(words[i]))) {
        at += words.length;
        return true;
      }
    }
    return false;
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
