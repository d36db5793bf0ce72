package dev.lockstep.sql.internal.text;

import dev.lockstep.sql.internal.value.SqlError;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.flink.table.types.logical.LogicalType;

/**
 * Parses {@code BEGIN ATOMIC … END} into a flat list of statements, in which an IF has become
 * skips.
 */
final class BlockParser {
  private static final List<Token> NEVER = Lexer.tokens("FALSE");

  private final Token start;
  private final Supplier<List<Token>> pieces;
  private Words words;

  /**
   * The {@code pieces} give the tokens up to each further semicolon, and none at the end of the
   * script.
   */
  BlockParser(List<Token> first, Supplier<List<Token>> pieces) {
    this.start = first.get(0);
    this.pieces = pieces;
    words = new Words(first);
  }

  Command.Atomic parse() {
    words.expect("BEGIN ATOMIC");
    List<Command> body = new ArrayList<>();
    while (next().accept("DECLARE")) {
      List<Token> names = words.list(words::word);
      LogicalType type = new TypeParser(words).parse();
      List<Token> value =
          words.end(words.accept("DEFAULT", "=") ? words.until() : Lexer.tokens("NULL"));
      names.forEach(name -> body.add(new Command.Declare(name, type, value)));
    }
    try {
      body.addAll(statements());
    } catch (StackOverflowError e) {
      throw SqlError.nestedTooDeeply();
    }
    words.expect("END");
    return words.end(new Command.Atomic(body));
  }

  private List<Command> statements() {
    List<Command> all = new ArrayList<>();
    while (Stream.of("END", "ELSE", "ELSEIF", "ELSIF").noneMatch(next()::sees)) {
      all.addAll(words.accept("IF") ? choice() : List.of(words.end(statement())));
    }
    return all;
  }

  /** What follows IF or ELSEIF, through its END IF. */
  private List<Command> choice() {
    List<Token> condition = words.until("THEN");
    words.expect("THEN");
    List<Command> chosen = statements();
    List<Command> otherwise;
    if (words.accept("ELSEIF", "ELSIF")) {
      otherwise = choice();
    } else {
      otherwise = words.accept("ELSE") ? statements() : List.of();
      words.expect("END IF");
    }
    if (!otherwise.isEmpty()) {
      chosen.add(new Command.SkipUnless(NEVER, otherwise.size()));
    }
    chosen.add(0, new Command.SkipUnless(condition, chosen.size()));
    chosen.addAll(otherwise);
    return chosen;
  }

  private Command statement() {
    if (words.accept("SIGNAL")) {
      return signal();
    }
    List<Token> tokens = words.until();
    Token first = tokens.get(0);
    if (first.is("SET") && tokens.size() > 3 && tokens.get(2).is("=")) {
      return new Command.Assign(
          List.of(tokens.get(1)), Lexer.compose("SELECT (?)", tokens.subList(3, tokens.size())));
    }
    if (first.is("DECLARE")) {
      throw first.error("Syntax error: DECLARE must come before the block's other statements.");
    }
    Command command = Script.parse(tokens);
    if (command instanceof Command.Query query) {
      return withInto(query);
    }
    if (command instanceof Command.Change || command instanceof Command.Assert) {
      return command;
    }
    throw first.error(
        "%s cannot run inside a transaction: an atomic block takes only SELECT, INSERT, UPDATE, DELETE, MERGE, ASSERT, IF, SIGNAL and the SET of a variable."
            .formatted(first.text().toUpperCase(Locale.ROOT)));
  }

  private Command signal() {
    words.expect("SQLSTATE");
    words.accept("VALUE");
    String state = words.string();
    if (!state.matches("(?!0[012])[0-9A-Z]{5}")) {
      throw words.expected("the five digits or capitals of an error's SQLSTATE, such as '45000',");
    }
    return new Command.Signal(
        state, words.accept("SET MESSAGE_TEXT =") ? words.until() : Lexer.tokens("NULL"));
  }

  private static Command withInto(Command.Query query) {
    Words words = new Words(query.tokens());
    List<Token> rest = new ArrayList<>(words.until("INTO"));
    if (!words.accept("INTO")) {
      return query;
    }
    List<Token> variables = words.list(words::word);
    rest.addAll(query.tokens().subList(words.position(), query.tokens().size()));
    return new Command.Assign(variables, rest);
  }

  /** The words from the next statement on. */
  private Words next() {
    if (words.atEnd()) {
      List<Token> piece = pieces.get();
      if (piece.isEmpty()) {
        throw start.error(
            "Syntax error: this BEGIN ATOMIC has no END, or its last statement no semicolon.");
      }
      words = new Words(piece);
    }
    return words;
  }
}
