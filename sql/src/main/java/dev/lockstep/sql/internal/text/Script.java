package dev.lockstep.sql.internal.text;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterators;
import dev.lockstep.sql.internal.value.SqlError;
import java.io.Reader;
import java.io.StringReader;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads statements one at a time, so that those before a syntax error can run. */
public final class Script {
  static final String[] QUERY_STARTS = {"SELECT", "WITH", "VALUES", "TABLE", "("};

  private final Lexer lexer;
  private int line;

  public Script(Reader text) {
    lexer = new Lexer(text);
  }

  /** Whether a shell has been given whole statements, each with its semicolon. */
  public static boolean isComplete(String text) {
    Ending ending = new Ending(text, false);
    return !ending.inQuote && !ending.inBlock && (ending.last == null || ending.last.is(";"));
  }

  /**
   * Whether an atomic block is open at the end of a text, which need not be valid SQL.
   *
   * @param startsInBlock whether one was open before the text
   */
  public static boolean endsInBlock(String text, boolean startsInBlock) {
    return new Ending(text, startsInBlock).inBlock;
  }

  /** How a text ends. It reads past errors and limits, so it keeps no token but the last. */
  private static final class Ending {
    private boolean inBlock;
    private boolean inQuote;
    private @Nullable Token last;

    Ending(String text, boolean startsInBlock) {
      inBlock = startsInBlock;
      Lexer lexer = new Lexer(new StringReader(text));
      while (!inQuote) {
        try {
          for (Token token = lexer.next(); token != null; token = lexer.next()) {
            take(token);
          }
          return;
        } catch (SqlError e) {
          inQuote = requireNonNull(e.getMessage()).contains("never closed");
          lexer.startStatement();
        }
      }
    }

    private void take(Token token) {
      if (token.is("END") && (last == null || last.is(";", "ATOMIC"))) {
        inBlock = false;
      } else if (token.is("ATOMIC") && last != null && last.is("BEGIN")) {
        inBlock = true;
      } else if (token.is("IF") && last != null && last.is("END")) {
        inBlock = true;
      }
      last = token;
    }
  }

  /** How many question marks it has read. */
  public int parameters() {
    return lexer.parameters();
  }

  /** Where the statement that was read last starts. */
  public int line() {
    return line;
  }

  public Optional<Command> next() {
    List<Token> tokens = nextPiece();
    if (tokens.isEmpty()) {
      return Optional.empty();
    }
    line = tokens.get(0).line();
    return Optional.of(
        startsBlock(tokens) ? new BlockParser(tokens, this::upToSemicolon).parse() : parse(tokens));
  }

  /**
   * The tokens up to the next semicolon: a statement, or a piece of a block. Empty at the end of
   * the script.
   */
  public List<Token> nextPiece() {
    lexer.startStatement();
    return upToSemicolon();
  }

  public static boolean startsBlock(List<Token> piece) {
    return new Words(piece).sees("BEGIN ATOMIC");
  }

  public static boolean endsBlock(List<Token> piece) {
    Words words = new Words(piece);
    words.accept("BEGIN ATOMIC");
    return words.accept("END") && words.atEnd();
  }

  /** Parses the pieces of one block. */
  public static Command parseBlock(List<List<Token>> pieces) {
    Iterator<List<Token>> rest = pieces.iterator();
    return new BlockParser(rest.next(), () -> Iterators.getNext(rest, List.of())).parse();
  }

  /** Passes empty statements by. Empty at the end of the script. */
  private List<Token> upToSemicolon() {
    List<Token> tokens = new ArrayList<>();
    for (Token token = lexer.next(); token != null; token = lexer.next()) {
      if (!token.is(";")) {
        tokens.add(token);
      } else if (!tokens.isEmpty()) {
        break;
      }
    }
    return withoutEscapes(tokens);
  }

  /** Unwraps those of JDBC's escapes that Calcite does not know. What they hold is plain SQL. */
  private static List<Token> withoutEscapes(List<Token> tokens) {
    List<Token> plain = new ArrayList<>(tokens.size());
    Deque<Boolean> unwrapped = new ArrayDeque<>();
    for (int i = 0; i < tokens.size(); i++) {
      Token token = tokens.get(i);
      boolean dropped = false;
      if (token.is("{") && i + 1 < tokens.size()) {
        dropped = tokens.get(i + 1).is("ESCAPE", "LIMIT", "OJ");
        unwrapped.push(dropped);
        i += tokens.get(i + 1).is("OJ") ? 1 : 0;
      } else if (token.is("}") && !unwrapped.isEmpty()) {
        dropped = unwrapped.pop();
      }
      if (!dropped) {
        plain.add(token);
      }
    }
    return plain.isEmpty() ? tokens : plain;
  }

  /** Parses one statement that is no block. */
  public static Command parse(List<Token> tokens) {
    Words words = new Words(tokens);
    if (tokens.get(0).is(QUERY_STARTS)) {
      return new Command.Query(withoutLocking(tokens));
    }
    if (words.accept("EXPLAIN")) {
      if (Stream.concat(Stream.of(QUERY_STARTS), Stream.of("INSERT", "UPDATE", "DELETE", "MERGE"))
          .noneMatch(words::sees)) {
        throw words.expected("a query or a change");
      }
      return new Command.Explain(parse(words.until()));
    }
    return words.end(
        new ChangeParser(words)
            .parse()
            .or(new DefinitionParser(words)::parse)
            .orElseGet(() -> other(words)));
  }

  /** Transactions are serializable, so a query that asks to lock its rows has all that it wants. */
  private static List<Token> withoutLocking(List<Token> query) {
    int end = query.size() - (query.get(query.size() - 1).is("NOWAIT") ? 3 : 2);
    return end > 0 && query.get(end).is("FOR") && query.get(end + 1).is("UPDATE", "SHARE")
        ? query.subList(0, end)
        : query;
  }

  private static Command other(Words words) {
    if (words.accept("BEGIN TRANSACTION", "BEGIN WORK", "BEGIN", "START TRANSACTION")) {
      return Command.Control.BEGIN;
    }
    if (words.accept("COMMIT TRANSACTION", "COMMIT WORK", "COMMIT")) {
      return Command.Control.COMMIT;
    }
    if (words.accept("ROLLBACK TRANSACTION", "ROLLBACK WORK", "ROLLBACK")) {
      return Command.Control.ROLLBACK;
    }
    if (words.accept("ASSERT")) {
      return new Command.Assert(words.until("AS"), words.accept("AS") ? words.string() : null);
    }
    if (words.accept("USE SCHEMA", "USE DATABASE", "USE")) {
      return new Command.Use(words.word());
    }
    if (words.accept("SET")) {
      Map.Entry<String, String> setting = words.setting();
      return new Command.Set(setting.getKey(), setting.getValue());
    }
    if (words.accept("SHOW SCHEMAS", "SHOW DATABASES")) {
      return new Command.ShowSchemas();
    }
    boolean views = words.accept("SHOW VIEWS");
    if (views || words.accept("SHOW TABLES")) {
      return new Command.ShowTables(words.accept("FROM", "IN") ? words.word() : null, views);
    }
    if (words.accept(
        "DESCRIBE TABLE", "DESCRIBE", "DESC", "SHOW COLUMNS FROM", "SHOW COLUMNS IN")) {
      return new Command.Describe(words.name());
    }
    throw words.expected(
        words.accept("SHOW") ? "SCHEMAS, TABLES, VIEWS or COLUMNS FROM" : "a statement");
  }
}
