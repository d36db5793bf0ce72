package dev.lockstep.sql.internal.text;

import dev.lockstep.sql.internal.value.SqlError;
import java.io.IOException;
import java.io.PushbackReader;
import java.io.Reader;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.nio.charset.CharacterCodingException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.IntPredicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.math.NumberUtils;
import org.jspecify.annotations.Nullable;

/** Cuts SQL into tokens. It reads no further than it must, so that a script can stream. */
public final class Lexer {
  private static final Set<String> PAIRS =
      Set.of("<>", "<=", ">=", "!=", "||", "::", "=>", "!~", "~*");
  private static final int MOST_CHARACTERS = 16 << 20;
  private static final Pattern NUMBER =
      Pattern.compile("(\\d{1,400}(\\.\\d{0,400})?|\\.\\d{1,400})([eE][+-]?\\d{1,3})?");

  /** A token takes about half of this much heap, and what is made of it the other half. */
  private static final long MOST_TOKENS = Runtime.getRuntime().maxMemory() / 160;

  private static final int MOST_NUMBERED = 65_535;
  private static final int BYTE_ORDER_MARK = 0xFEFF;

  private final PushbackReader text;
  private int line = 1;
  private int column = 1;
  private int parameters;
  private int characters;
  private int tokens;

  public Lexer(Reader text) {
    this.text = new PushbackReader(text);
  }

  /** Of text that is stored or our own. They have no position. */
  public static List<Token> tokens(String sql) {
    Lexer lexer = new Lexer(new StringReader(sql));
    return Stream.generate(lexer::next)
        .takeWhile(Objects::nonNull)
        .map(token -> new Token(token.kind(), token.text(), 0, 0))
        .toList();
  }

  /** Tokens in the places of a template's question marks. */
  @SafeVarargs
  public static List<Token> compose(String template, List<Token>... parts) {
    List<Token> all = new ArrayList<>();
    for (Token token : tokens(template)) {
      all.addAll(
          token.kind() == Token.Kind.PARAMETER
              ? parts[Integer.parseInt(token.text())]
              : List.of(token));
    }
    return all;
  }

  /** How many parameters it has met. */
  int parameters() {
    return parameters;
  }

  void startStatement() {
    characters = 0;
    tokens = 0;
  }

  /** Null at the end. */
  @Nullable Token next() {
    while (true) {
      Token start = new Token(Token.Kind.OTHER, "", line, column);
      int first = read();
      if (first < 0) {
        return null;
      } else if (first == '-' && peek() == '-') {
        take(next -> next != '\n' && next != '\r');
      } else if (first == '/' && peek() == '*') {
        read();
        for (int last = 0, next = require(start, "comment");
            last != '*' || next != '/';
            next = require(start, "comment")) {
          last = next;
        }
      } else if (!Character.isWhitespace(first)
          && !Character.isSpaceChar(first)
          && first != BYTE_ORDER_MARK) {
        if (++tokens > MOST_TOKENS) {
          throw tooLong(MOST_TOKENS + " words and symbols, which is all that this heap holds");
        }
        return token((char) first, start);
      }
    }
  }

  private Token token(char first, Token start) {
    BiFunction<Token.Kind, String, Token> token =
        (kind, content) -> new Token(kind, content, start.line(), start.column());
    if (first == '\'' || first == '"' || first == '`') {
      return token.apply(
          first == '\'' ? Token.Kind.STRING : Token.Kind.QUOTED, quoted(first, start));
    }
    if ((first == 'x' || first == 'X') && peek() == '\'') {
      return token.apply(
          Token.Kind.OTHER,
          "X" + token.apply(Token.Kind.STRING, quoted((char) read(), start)).sql());
    }
    if ((first == 'e' || first == 'E') && peek() == '\'') {
      read();
      return token.apply(Token.Kind.STRING, escaped(start));
    }
    if (first == '$' && isDigit(peek())) {
      return token.apply(Token.Kind.PARAMETER, Integer.toString(numberedParameter(start)));
    }
    if (Character.isLetter(first) || first == '_') {
      return token.apply(
          Token.Kind.WORD,
          first + take(next -> Character.isLetterOrDigit(next) || next == '_' || next == '$'));
    }
    if (isDigit(first) || (first == '.' && isDigit(peek()))) {
      return token.apply(Token.Kind.NUMBER, number(first, start));
    }
    if (first == '?') {
      return token.apply(Token.Kind.PARAMETER, Integer.toString(parameters++));
    }
    if (first == 0 || "‘’“”".indexOf(first) >= 0) {
      throw start.error(
          first == 0
              ? "This is not UTF-8 text. Save it as UTF-8."
              : "Syntax error: a typographic quote. Use ' around text, and \" around names.");
    }
    if (first == ',') {
      // A long list is half commas, which can share their text.
      return token.apply(Token.Kind.OTHER, ",");
    }
    boolean pair = first != ';' && PAIRS.contains("" + first + (char) peek());
    return token.apply(Token.Kind.OTHER, pair ? "" + first + (char) read() : "" + first);
  }

  private String number(char first, Token start) {
    String number =
        first + take(next -> Character.isLetterOrDigit(next) || next == '.' || next == '_');
    if ((number.endsWith("e") || number.endsWith("E")) && (peek() == '+' || peek() == '-')) {
      number += (char) read() + take(Lexer::isDigit);
    }
    if (!NUMBER.matcher(number).matches()) {
      throw start.error("Syntax error: this is not a number.");
    }
    return number;
  }

  private String quoted(char quote, Token start) {
    StringBuilder content = new StringBuilder();
    while (true) {
      int next = require(start, "quote");
      if (next == quote && (peek() != quote || read() < 0)) {
        return content.toString();
      }
      content.append((char) next);
    }
  }

  /** PostgreSQL's {@code E'…'}, with the escapes that its drivers write. */
  private String escaped(Token start) {
    StringBuilder content = new StringBuilder();
    while (true) {
      int next = require(start, "quote");
      if (next == '\'' && (peek() != '\'' || read() < 0)) {
        return content.toString();
      }
      if (next == '\\') {
        int escape = "\\'nrtbf".indexOf(require(start, "quote"));
        if (escape < 0) {
          throw start.error(
              "Syntax error: this text has an unknown escape. Write the character itself.");
        }
        next = "\\'\n\r\t\b\f".charAt(escape);
      }
      content.append((char) next);
    }
  }

  /** The index of {@code $1} is 0. */
  private int numberedParameter(Token start) {
    int number = NumberUtils.toInt(take(Lexer::isDigit));
    if (number < 1 || number > MOST_NUMBERED) {
      throw start.error(
          "Syntax error: parameters are numbered from 1 to %d.".formatted(MOST_NUMBERED));
    }
    parameters = Math.max(parameters, number);
    return number - 1;
  }

  private String take(IntPredicate wanted) {
    StringBuilder taken = new StringBuilder();
    while (peek() >= 0 && wanted.test(peek())) {
      taken.append((char) read());
    }
    return taken.toString();
  }

  private int require(Token start, String what) {
    int next = read();
    if (next < 0) {
      throw start.error("Syntax error: this " + what + " is never closed.");
    }
    return next;
  }

  private int read() {
    int next = fetch();
    if (++characters > MOST_CHARACTERS) {
      throw tooLong(MOST_CHARACTERS + " characters");
    }
    boolean endsLine = next == '\n' || (next == '\r' && peek() != '\n');
    line += endsLine ? 1 : 0;
    column = endsLine ? 1 : column + (next == BYTE_ORDER_MARK ? 0 : 1);
    return next;
  }

  private SqlError tooLong(String limit) {
    return new SqlError(
        SqlError.LIMIT,
        "The statement at line %d has over %s. Split it, or load its rows from an external table."
            .formatted(line, limit));
  }

  private int peek() {
    int next = fetch();
    try {
      if (next >= 0) {
        text.unread(next);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return next;
  }

  private int fetch() {
    try {
      return text.read();
    } catch (CharacterCodingException e) {
      throw new SqlError(
          SqlError.BAD_DATA,
          "The script is not UTF-8 text, at or after line %d. Save it as UTF-8.".formatted(line));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static boolean isDigit(int character) {
    return character >= '0' && character <= '9';
  }
}
