package dev.lockstep.server.internal.dialect;

import static java.util.stream.Collectors.joining;

import dev.lockstep.sql.internal.text.Command;
import dev.lockstep.sql.internal.text.Script;
import dev.lockstep.sql.internal.text.Token;
import dev.lockstep.sql.internal.text.Words;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Parses one statement that is no block. */
record OrderParser(Words words) {
  static Order parse(List<Token> tokens, List<@Nullable Object> parameters) {
    Words words = new Words(tokens);
    Order own = new OrderParser(words).sessionOrder();
    if (own != null) {
      return words.end(own);
    }
    Command command = Script.parse(tokens);
    int named = tokens.get(0).is("CREATE", "ALTER", "DROP") ? 2 : 1;
    return new Order.Sql(
        command,
        parameters,
        command instanceof Command.Change || !command.givesRows()
            ? Token.sql(tokens.subList(0, named)).toUpperCase(Locale.ROOT)
            : "SELECT");
  }

  private @Nullable Order sessionOrder() {
    if (words.accept("BEGIN TRANSACTION", "BEGIN WORK", "BEGIN", "START TRANSACTION")) {
      return new Order.Begin(true, readsOnly().orElse(false));
    }
    if (words.accept("COMMIT")) {
      words.accept("WORK", "TRANSACTION");
      return new Order.End(true);
    }
    if (words.accept("ROLLBACK", "ABORT")) {
      words.accept("WORK", "TRANSACTION");
      return words.accept("TO SAVEPOINT", "TO")
          ? new Order.Return(name(), true)
          : new Order.End(false);
    }
    if (words.accept("SAVEPOINT")) {
      return new Order.Savepoint(name());
    }
    if (words.accept("RELEASE SAVEPOINT", "RELEASE")) {
      return new Order.Return(name(), false);
    }
    if (words.accept("DEALLOCATE PREPARE", "DEALLOCATE")) {
      return new Order.Deallocate(words.accept("ALL") ? null : words.word().text());
    }
    if (!words.sees("SET TRANSACTION .") && words.accept("SET TRANSACTION")) {
      return new Order.Begin(false, readsOnly().orElse(false));
    }
    if (words.accept("SET SESSION CHARACTERISTICS AS TRANSACTION")) {
      return readsOnly()
          .<Order>map(on -> new Order.Set(Settings.READ_ONLY, on ? "on" : "off"))
          .orElse(new Order.Set("default_transaction_isolation", "serializable"));
    }
    if (words.accept("SET SESSION", "SET")) {
      String name = setting();
      words.accept("=", "TO");
      return new Order.Set(
          name,
          words.accept("DEFAULT", "LOCAL")
              ? null
              : words.until().stream().map(Token::text).collect(joining()));
    }
    if (words.accept("RESET")) {
      return new Order.Set(setting(), null);
    }
    boolean isInquiry =
        Stream.of("SCHEMAS", "DATABASES", "TABLES", "VIEWS", "COLUMNS")
            .anyMatch(kind -> words.sees("SHOW " + kind));
    return !isInquiry && words.accept("SHOW") ? new Order.Show(setting()) : null;
  }

  /** Reads a transaction's modes. Empty if they do not say. */
  private Optional<Boolean> readsOnly() {
    Optional<Boolean> readOnly = Optional.empty();
    while (!words.atEnd()) {
      if (words.sees("READ ONLY") || words.sees("READ WRITE")) {
        readOnly = Optional.of(words.sees("READ ONLY"));
        words.accept("READ ONLY", "READ WRITE");
      } else if (!words.accept(
          ",",
          "ISOLATION LEVEL",
          "SERIALIZABLE",
          "REPEATABLE READ",
          "READ COMMITTED",
          "READ UNCOMMITTED",
          "NOT DEFERRABLE",
          "DEFERRABLE")) {
        throw words.expected("an isolation level, READ ONLY or READ WRITE");
      }
    }
    return readOnly;
  }

  private String setting() {
    if (words.accept("TIME ZONE")) {
      return Settings.ZONE;
    }
    if (words.accept("TRANSACTION ISOLATION LEVEL")) {
      return "transaction_isolation";
    }
    return words.key();
  }

  private String name() {
    Token name = words.word();
    return name.kind() == Token.Kind.QUOTED ? name.text() : name.text().toLowerCase(Locale.ROOT);
  }
}
