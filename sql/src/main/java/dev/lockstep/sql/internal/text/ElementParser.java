package dev.lockstep.sql.internal.text;

import java.util.ArrayList;
import java.util.List;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/** Parses a table's columns and constraints. */
final class ElementParser {
  private final Words words;
  private final Command.Elements elements =
      new Command.Elements(new ArrayList<>(), new ArrayList<>(), new ArrayList<>());

  ElementParser(Words words) {
    this.words = words;
  }

  Command.Elements none() {
    return elements;
  }

  Command.Elements inParentheses() {
    return words.inParentheses(this::one).get(0);
  }

  Command.Elements one() {
    if (!constraint(null)) {
      column(words.word());
    }
    return elements;
  }

  private void column(Token name) {
    LogicalType type = new TypeParser(words).parse();
    List<Token> fallback = List.of();
    String comment = null;
    while (true) {
      if (words.accept("NOT NULL")) {
        type = type.copy(false);
      } else if (words.accept("DEFAULT")) {
        fallback = words.until(",", "NOT NULL", "PRIMARY KEY", "CHECK", "CONSTRAINT", "COMMENT");
      } else if (words.accept("COMMENT")) {
        comment = words.string();
      } else if (!words.accept("NULL") && !constraint(name)) {
        elements.columns().add(new Command.Column(name, type, fallback, comment));
        return;
      }
    }
  }

  private boolean constraint(@Nullable Token column) {
    Token name = words.accept("CONSTRAINT") ? words.word() : null;
    if (words.accept("CHECK (")) {
      elements.checks().add(new Command.Check(name, words.until()));
      words.expect(")");
    } else if (words.accept("PRIMARY KEY")) {
      List<Token> key = column == null ? words.inParentheses(words::word) : List.of(column);
      if (!elements.key().isEmpty()) {
        throw key.get(0)
            .error(
                "A table has one primary key. Write PRIMARY KEY (a, b) for one of several"
                    + " columns.");
      }
      elements.key().addAll(key);
      words.accept("NOT ENFORCED");
    } else if (name != null
        || words.sees("UNIQUE")
        || words.sees("FOREIGN KEY")
        || words.sees("REFERENCES")) {
      throw words.expected("PRIMARY KEY or CHECK, the only constraints that there are");
    } else {
      return false;
    }
    return true;
  }
}
