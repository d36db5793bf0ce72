package dev.lockstep.server.internal.dialect;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import dev.lockstep.server.internal.pgcatalog.EmptyCatalogs;
import dev.lockstep.server.internal.pgcatalog.SetFunctions;
import dev.lockstep.server.internal.types.PgColumnType;
import dev.lockstep.server.internal.types.PgType;
import dev.lockstep.server.internal.types.TextForm;
import dev.lockstep.sql.internal.text.Lexer;
import dev.lockstep.sql.internal.text.Token;
import dev.lockstep.sql.internal.text.Words;
import java.math.BigDecimal;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Rewrites the syntax that only PostgreSQL has, and that its clients send by themselves, into
 * Lockstep's.
 */
final class Respelling {
  private static final Map<String, String> TYPES =
      Map.of(
          "oid",
          "INT",
          "name",
          "TEXT",
          "bpchar",
          "TEXT",
          "json",
          "TEXT",
          "jsonb",
          "TEXT",
          "uuid",
          "TEXT",
          "regtype",
          "TEXT",
          "regclass",
          "TEXT",
          "regproc",
          "TEXT",
          "regnamespace",
          "TEXT");
  private static final Map<String, String> OPERATORS = Map.of("~~", "LIKE", "!~~", "NOT LIKE");
  private static final Map<String, String> NILADIC =
      Map.of(
          "current_schema",
          "pg_current_schema()",
          "current_catalog",
          "current_database()",
          "current_user",
          "pg_current_user()",
          "session_user",
          "pg_current_user()");

  private final List<Token> given;
  private final List<@Nullable Object> parameters;
  private final List<Token> tokens = new ArrayList<>();
  private final boolean readsCatalog;
  private int at;

  private Respelling(List<Token> given, List<@Nullable Object> parameters) {
    this.given = given;
    this.parameters = parameters;
    readsCatalog = given.stream().anyMatch(token -> token.is("pg_catalog"));
  }

  /** An array among the {@code parameters} may add its elements to them. */
  static List<Token> of(List<Token> statement, List<@Nullable Object> parameters) {
    Respelling respelling =
        new Respelling(SetFunctions.join(EmptyCatalogs.prune(statement)), parameters);
    while (respelling.at < respelling.given.size()) {
      respelling.next();
    }
    return respelling.tokens;
  }

  private void next() {
    Token token = peek(0);
    if (sees("pg_catalog", ".") && (peek(3).is("(") || last().is("::", "AS"))) {
      at += 2;
    } else if (sees("OPERATOR", "(", "pg_catalog", ".") && (peek(5).is(")") || peek(6).is(")"))) {
      String symbol = peek(4).text() + (peek(5).is(")") ? "" : peek(5).text());
      replace(peek(5).is(")") ? 6 : 7, OPERATORS.getOrDefault(symbol, symbol));
      if (OPERATORS.containsKey(symbol)) {
        likePattern();
      }
    } else if (sees("COLLATE", "pg_catalog", ".", "default")) {
      at += 4;
    } else if (token.kind() == Token.Kind.STRING
        && peek(1).is("::")
        && peek(2).is("bytea", "regclass")) {
      replace(
          3,
          peek(2).is("bytea")
              ? "X'%s'".formatted(TextForm.bytes(token.text()))
              : "to_regclass(%s)".formatted(token.sql()));
    } else if (sees("CAST", "(") && peek(3).is("AS") && peek(4).is("regclass") && peek(5).is(")")) {
      tokens.addAll(Lexer.compose("to_regclass(?)", List.of(peek(2))));
      at += 6;
    } else if (peek(1).is("::")
        && peek(2).is("numeric")
        && !peek(3).is("(", "[")
        && isDecimal(token)) {
      // Drivers mark any decimal in this way, and a bare NUMERIC would have no places.
      tokens.addAll(
          token.kind() == Token.Kind.PARAMETER
              ? List.of(token)
              : Lexer.tokens("(" + token.text() + ")"));
      at += 3;
    } else if (last().is("::") && token.isName() && TYPES.containsKey(lowerCase(token))) {
      replace(1, requireNonNull(TYPES.get(lowerCase(token))));
    } else if (readsCatalog && sees("indkey", "[")) {
      // PostgreSQL counts this array from 0.
      replace(2, "indkey[1 +");
    } else if (sees("[", "]") && last().isName() && !last().is("ARRAY")) {
      replace(2, "ARRAY");
    } else if (token.kind() == Token.Kind.WORD
        && NILADIC.containsKey(lowerCase(token))
        && !last().is(".", "AS")) {
      replace(peek(1).is("(") ? 3 : 1, requireNonNull(NILADIC.get(lowerCase(token))));
    } else if (!((sees("=", "ANY", "(")
            || (token.is("<>", "!=") && peek(1).is("ALL") && peek(2).is("(")))
        && membership())) {
      tokens.add(token);
      at++;
      if (token.is("LIKE") && readsCatalog) {
        likePattern();
      }
    }
  }

  /**
   * Makes {@code = ANY (array)} an IN, and {@code <> ALL (array)} a NOT IN. Returns false for a
   * subquery.
   */
  private boolean membership() {
    List<Token> array = new Words(given.subList(at + 3, given.size())).until();
    if (array.get(0).is("SELECT", "WITH", "VALUES")) {
      return false;
    }
    List<Token> list;
    if (array.size() > 3
        && array.get(0).is("ARRAY")
        && array.get(1).is("[")
        && new Words(array.subList(2, array.size())).until().size() == array.size() - 3) {
      list = of(array.subList(2, array.size() - 1), parameters);
    } else if (array.size() == 1 && array.get(0).kind() == Token.Kind.PARAMETER) {
      list = elementsOf(array.get(0));
    } else {
      list = Lexer.compose("SELECT * FROM UNNEST(?)", of(array, parameters));
    }
    tokens.addAll(Lexer.compose(peek(0).is("=") ? "IN (?)" : "NOT IN (?)", list));
    at += array.size() + 4;
    return true;
  }

  /**
   * A parameter for each element, so that keys are looked up. An array whose type the client left
   * open has come as text.
   */
  private List<Token> elementsOf(Token parameter) {
    Object value = Iterables.get(parameters, Integer.parseInt(parameter.text()), null);
    if (!((value instanceof String text && !text.isEmpty()
            ? TextForm.read(text, new PgColumnType(PgType.TEXT, true, -1), ZoneOffset.UTC)
            : value)
        instanceof List<?> elements)) {
      return List.of(parameter);
    }
    List<Token> list = new ArrayList<>();
    for (Object element : elements) {
      list.addAll(Lexer.tokens(","));
      list.add(
          new Token(
              Token.Kind.PARAMETER,
              Integer.toString(parameters.size()),
              parameter.line(),
              parameter.column()));
      parameters.add(element);
    }
    return list.isEmpty()
        ? Lexer.tokens("SELECT NULL FROM (VALUES (0)) AS nothing WHERE FALSE")
        : list.subList(1, list.size());
  }

  /**
   * Clients escape the underscores of the names that they look for, with PostgreSQL's default of a
   * backslash.
   */
  private void likePattern() {
    if ((peek(0).kind() == Token.Kind.STRING || peek(0).kind() == Token.Kind.PARAMETER)
        && !peek(1).is("ESCAPE", "::", "||")) {
      tokens.add(given.get(at++));
      tokens.addAll(Lexer.tokens("ESCAPE '\\'"));
    }
  }

  private boolean isDecimal(Token token) {
    return token.kind() == Token.Kind.PARAMETER
        ? Iterables.get(parameters, Integer.parseInt(token.text()), null) instanceof BigDecimal
        : token.text().matches("-?\\d+\\.\\d+");
  }

  private void replace(int count, String sql) {
    Token place = peek(0);
    Lexer.tokens(sql)
        .forEach(
            token ->
                tokens.add(new Token(token.kind(), token.text(), place.line(), place.column())));
    at += count;
  }

  private boolean sees(String... words) {
    return IntStream.range(0, words.length).allMatch(i -> peek(i).is(words[i]));
  }

  private Token peek(int ahead) {
    return at + ahead < given.size() ? given.get(at + ahead) : Token.quoted("");
  }

  private Token last() {
    return tokens.isEmpty() ? Token.quoted("") : tokens.get(tokens.size() - 1);
  }

  private static String lowerCase(Token token) {
    return token.text().toLowerCase(Locale.ROOT);
  }
}
