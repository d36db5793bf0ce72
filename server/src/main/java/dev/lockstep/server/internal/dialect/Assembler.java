package dev.lockstep.server.internal.dialect;

import dev.lockstep.sql.internal.text.Script;
import dev.lockstep.sql.internal.text.Token;
import dev.lockstep.sql.internal.value.SqlError;
import dev.lockstep.sql.internal.value.Values;
import java.io.StringReader;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Makes statements of the pieces between semicolons. Psql and the Java driver cut an atomic block
 * into pieces and send each by itself, so those wait here for their END. If one fails, the others
 * are refused, or they would commit one by one.
 */
public final class Assembler {
  private static final String SYNTAX = "42601";

  private final List<List<Token>> pieces = new ArrayList<>();
  private final List<@Nullable Object> parameters = new ArrayList<>();
  private final long mostBytes;
  private long bytes;
  private boolean broken;

  /** A block may be {@code mostBytes} long, with its parameters. */
  public Assembler(long mostBytes) {
    this.mostBytes = mostBytes;
  }

  public static List<List<Token>> cut(String text) {
    return Stream.generate(new Script(new StringReader(text))::nextPiece)
        .takeWhile(piece -> !piece.isEmpty())
        .toList();
  }

  /** Whether a block waits for more pieces. */
  public boolean isWaiting() {
    return !pieces.isEmpty();
  }

  /**
   * Takes the next pieces, which are one statement or belong to one block. They share the {@code
   * values} of their parameters.
   */
  public Order take(List<List<Token>> next, List<@Nullable Object> values) {
    List<Token> first = next.get(0);
    if (Script.startsBlock(first) && !isWaiting()) {
      broken = false;
    } else if (first.get(0).is("ROLLBACK", "ABORT") || (!isWaiting() && !broken)) {
      if (next.size() > 1) {
        throw new SqlError(
            SYNTAX,
            "A prepared statement is one statement or one block. Send the others by themselves.");
      }
      reset();
      List<@Nullable Object> own = new ArrayList<>(values);
      return OrderParser.parse(Respelling.of(first, own), own);
    } else if (broken) {
      broken = !Script.endsBlock(next.get(next.size() - 1));
      throw new SqlError(
          SqlError.TRANSACTION_STATE,
          "Nothing of this atomic block is run, as it was cut short or a piece of it has failed."
              + (broken ? " Send END or ROLLBACK first." : ""));
    }
    return extend(next, values);
  }

  /** Takes note of a failure, and of the text that has caused it, which may have begun a block. */
  public void fail(String text) {
    boolean stillOpen = Script.endsInBlock(text, isWaiting() || broken);
    reset();
    broken = stillOpen;
  }

  private Order extend(List<List<Token>> next, List<@Nullable Object> values) {
    int offset = parameters.size();
    parameters.addAll(values);
    bytes += Values.bytes(values);
    for (List<Token> piece : next) {
      pieces.add(
          Respelling.of(piece.stream().map(token -> shifted(token, offset)).toList(), parameters));
      bytes += piece.stream().mapToLong(token -> token.text().length()).sum();
    }
    if (bytes > mostBytes || next.get(next.size() - 1).get(0).is("COMMIT")) {
      throw bytes > mostBytes
          ? new SqlError(
              SqlError.LIMIT,
              "The atomic block is larger than 'server.max-message-size'. Split it.")
          : unended();
    }
    if (!Script.endsBlock(next.get(next.size() - 1))) {
      return new Order.Queued();
    }
    List<List<Token>> block = List.copyOf(pieces);
    List<@Nullable Object> all = new ArrayList<>(parameters);
    reset();
    return new Order.Sql(Script.parseBlock(block), all, "UPDATE");
  }

  public static SqlError unended() {
    return new SqlError(
        SYNTAX,
        "Syntax error: this BEGIN ATOMIC has no END, and was not run. Send END or ROLLBACK, and"
            + " then the block as one text.");
  }

  private void reset() {
    pieces.clear();
    parameters.clear();
    bytes = 0;
    broken = false;
  }

  private static Token shifted(Token token, int offset) {
    return token.kind() == Token.Kind.PARAMETER
        ? new Token(
            token.kind(),
            Integer.toString(offset + Integer.parseInt(token.text())),
            token.line(),
            token.column())
        : token;
  }
}
