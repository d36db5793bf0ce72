package dev.lockstep.sql.internal.text;

import static java.util.stream.Collectors.joining;

import dev.lockstep.sql.internal.value.SqlError;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Walks the tokens of one statement. */
public final class Words {
  private final List<Token> tokens;
  private int at;

  public Words(List<Token> tokens) {
    this.tokens = tokens;
  }

  int position() {
    return at;
  }

  public boolean atEnd() {
    return at == tokens.size();
  }

  /** Whether these keywords, with spaces between them, come next. */
  public boolean sees(String phrase) {
    String[] words = phrase.split(" ");
    return at + words.length <= tokens.size()
        && IntStream.range(0, words.length).allMatch(i -> tokens.get(at + i).is(words[i]));
  }

  boolean sees(Token.Kind kind) {
    return !atEnd() && tokens.get(at).kind() == kind;
  }

  /** Passes the first of some phrases that comes next, if any does. */
  public boolean accept(String... phrases) {
    Optional<String> seen = Arrays.stream(phrases).filter(this::sees).findFirst();
    seen.ifPresent(phrase -> at += phrase.split(" ").length);
    return seen.isPresent();
  }

  public void expect(String phrase) {
    if (!accept(phrase)) {
      throw expected(phrase);
    }
  }

  /** Returns what was parsed, if nothing is left. */
  public <T> T end(T parsed) {
    if (!atEnd()) {
      throw expected("the end of the statement");
    }
    return parsed;
  }

  public Token word() {
    if (!sees(Token.Kind.WORD) && !sees(Token.Kind.QUOTED)) {
      throw expected("a name");
    }
    return tokens.get(at++);
  }

  String string() {
    if (!sees(Token.Kind.STRING)) {
      throw expected("text in single quotes");
    }
    return tokens.get(at++).text();
  }

  Name name() {
    Token first = word();
    return accept(".") ? new Name(first, word()) : new Name(null, first);
  }

  /** {@code key = value}, where either may be in quotes. */
  Map.Entry<String, String> setting() {
    String key = key();
    accept("=", "TO");
    return Map.entry(key, until(",").stream().map(Token::text).collect(joining()));
  }

  /** The name of a setting, in lower case. It may have dots and dashes. */
  public String key() {
    StringBuilder key = new StringBuilder(sees(Token.Kind.STRING) ? string() : word().text());
    while (sees(".") || sees("-")) {
      key.append(tokens.get(at++).text()).append(word().text());
    }
    return key.toString().toLowerCase(Locale.ROOT);
  }

  /** One or more, with commas between them. */
  <T> List<T> list(Supplier<T> item) {
    List<T> items = new ArrayList<>();
    do {
      items.add(item.get());
    } while (accept(","));
    return items;
  }

  <T> List<T> inParentheses(Supplier<T> item) {
    expect("(");
    List<T> items = list(item);
    expect(")");
    return items;
  }

  /**
   * One or more tokens, up to a phrase or a closing bracket that is outside any bracket or CASE.
   */
  public List<Token> until(String... phrases) {
    int start = at;
    int brackets = 0;
    int cases = 0;
    for (; !atEnd(); at++) {
      Token token = tokens.get(at);
      // A qualified name is no keyword, and the FROM of IS DISTINCT FROM starts no clause.
      boolean qualified =
          at > start
              && (tokens.get(at - 1).is(".")
                  || (token.is("FROM") && tokens.get(at - 1).is("DISTINCT")));
      if (brackets == 0
          && (token.is(")", "]")
              || (cases == 0 && !qualified && Arrays.stream(phrases).anyMatch(this::sees)))) {
        break;
      }
      brackets += token.is("(", "[") ? 1 : token.is(")", "]") ? -1 : 0;
      cases += qualified ? 0 : token.is("CASE") ? 1 : token.is("END") && cases > 0 ? -1 : 0;
    }
    if (at == start || brackets > 0) {
      throw expected(brackets > 0 ? "a closing bracket" : "an expression");
    }
    return tokens.subList(start, at);
  }

  public SqlError expected(String what) {
    Token place = tokens.get(Math.min(at, tokens.size() - 1));
    // Text is left out, since it may be a password.
    String shown = place.kind() == Token.Kind.STRING ? "some text" : "'" + place.text() + "'";
    return place.error(
        "Syntax error: expected " + what + (atEnd() ? " after " : ", and found ") + shown + ".");
  }
}
