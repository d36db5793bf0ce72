package dev.lockstep.sql.internal.text;

import dev.lockstep.table.internal.config.Count;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Parses INSERT, UPDATE, DELETE and MERGE. Calcite's MERGE has no DELETE, and no conditions. */
record ChangeParser(Words words) {
  private static final List<Token> ALWAYS = Lexer.tokens("TRUE");

  Optional<Command> parse() {
    if (words.accept("INSERT")) {
      words.expect("INTO");
      return Optional.of(insert(words.name()));
    }
    if (words.accept("UPDATE")) {
      Name table = words.name();
      Token alias = alias(table, "SET");
      words.expect("SET");
      return Optional.of(new Command.Update(table, alias, assignments("WHERE"), where()));
    }
    if (words.accept("DELETE")) {
      words.expect("FROM");
      Name table = words.name();
      return Optional.of(new Command.Update(table, alias(table, "WHERE"), List.of(), where()));
    }
    if (words.accept("MERGE")) {
      words.expect("INTO");
      return Optional.of(merge(words.name()));
    }
    return Optional.empty();
  }

  private Command insert(Name table) {
    boolean named =
        words.sees("(")
            && Stream.of(Script.QUERY_STARTS).noneMatch(start -> words.sees("( " + start));
    List<Token> columns = named ? words.inParentheses(words::word) : List.of();
    if (words.accept("VALUES")) {
      return new Command.Insert(table, columns, words.list(this::row), List.of());
    }
    if (Stream.of(Script.QUERY_STARTS).noneMatch(words::sees)) {
      throw words.expected("VALUES or SELECT");
    }
    return new Command.Insert(table, columns, List.of(), words.until());
  }

  private List<List<Token>> row() {
    return words.inParentheses(() -> words.until(","));
  }

  private Command merge(Name table) {
    Token alias = alias(table, "USING");
    words.expect("USING");
    List<Token> source = words.until("ON");
    words.expect("ON");
    List<Token> condition = words.until("WHEN");
    List<Command.Clause> clauses = new ArrayList<>();
    do {
      words.expect("WHEN");
      clauses.add(clause());
    } while (!words.atEnd());
    return new Command.Merge(table, alias, source, condition, clauses);
  }

  private Command.Clause clause() {
    Command.Match match =
        words.accept("NOT MATCHED BY SOURCE")
            ? Command.Match.ONLY_TARGET
            : words.accept("NOT MATCHED BY TARGET", "NOT MATCHED")
                ? Command.Match.ONLY_SOURCE
                : Command.Match.BOTH;
    if (match == Command.Match.BOTH) {
      words.expect("MATCHED");
    }
    List<Token> condition = words.accept("AND") ? words.until("THEN") : ALWAYS;
    words.expect("THEN");
    if (match != Command.Match.ONLY_SOURCE && words.accept("DELETE")) {
      return new Command.Clause(match, condition, List.of(), false);
    }
    words.expect(match == Command.Match.ONLY_SOURCE ? "INSERT" : "UPDATE SET");
    if (match != Command.Match.ONLY_TARGET && words.accept("*")) {
      return new Command.Clause(match, condition, List.of(), true);
    }
    return new Command.Clause(
        match,
        condition,
        match == Command.Match.ONLY_SOURCE ? inserted() : assignments("WHEN"),
        false);
  }

  private List<Command.Assignment> inserted() {
    List<Token> columns = words.sees("(") ? words.inParentheses(this::column) : List.of();
    words.expect("VALUES");
    List<List<Token>> values = row();
    if (!columns.isEmpty() && columns.size() != values.size()) {
      throw columns
          .get(0)
          .error(
              "This has %s and %s. Give one value for each."
                  .formatted(Count.of(columns.size(), "column"), Count.of(values.size(), "value")));
    }
    return IntStream.range(0, values.size())
        .mapToObj(
            i -> new Command.Assignment(columns.isEmpty() ? null : columns.get(i), values.get(i)))
        .toList();
  }

  private List<Command.Assignment> assignments(String end) {
    return words.list(
        () -> {
          Token column = column();
          words.expect("=");
          return new Command.Assignment(column, words.until(",", end));
        });
  }

  /** It may have its table's alias before it. */
  private Token column() {
    return words.name().table();
  }

  private List<Token> where() {
    return words.accept("WHERE") ? words.until() : ALWAYS;
  }

  private Token alias(Name table, String next) {
    return words.accept("AS") || !(words.atEnd() || words.sees(next))
        ? words.word()
        : table.table();
  }
}
