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
      Name table = words.name();
      Token alias = words.accept("AS") ? words.word() : table.table();
      Command.Insert insert = insert(table);
      return returning(words.accept("ON CONFLICT") ? upsert(insert, alias) : insert, alias);
    }
    if (words.accept("UPDATE")) {
      Name table = words.name();
      Token alias = alias(table, "SET");
      words.expect("SET");
      return returning(
          new Command.Update(table, alias, assignments(), others("FROM"), where()), alias);
    }
    if (words.accept("DELETE")) {
      words.expect("FROM");
      Name table = words.name();
      Token alias = alias(table, "USING", "WHERE", "RETURNING");
      return returning(
          new Command.Update(table, alias, List.of(), others("USING"), where()), alias);
    }
    if (words.accept("MERGE")) {
      words.expect("INTO");
      Command.Merge merge = merge(words.name());
      return returning(merge, merge.alias());
    }
    return Optional.empty();
  }

  private Optional<Command> returning(Command.Change change, Token alias) {
    return Optional.of(
        words.accept("RETURNING") ? new Command.Returning(change, alias, words.until()) : change);
  }

  private Command.Insert insert(Name table) {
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
    return new Command.Insert(table, columns, List.of(), words.until("ON CONFLICT", "RETURNING"));
  }

  private Command.Upsert upsert(Command.Insert insert, Token alias) {
    List<Token> key = words.sees("(") ? words.inParentheses(words::word) : List.of();
    if (words.accept("DO NOTHING")) {
      return new Command.Upsert(insert, alias, key, List.of(), ALWAYS);
    }
    words.expect("DO UPDATE SET");
    return new Command.Upsert(insert, alias, key, assignments(), where());
  }

  private List<Token> others(String keyword) {
    return words.accept(keyword) ? words.until("WHERE", "RETURNING") : List.of();
  }

  private List<List<Token>> row() {
    return words.inParentheses(() -> words.until(","));
  }

  private Command.Merge merge(Name table) {
    Token alias = alias(table, "USING");
    words.expect("USING");
    List<Token> source = words.until("ON");
    words.expect("ON");
    List<Token> condition = words.until("WHEN");
    List<Command.Clause> clauses = new ArrayList<>();
    do {
      words.expect("WHEN");
      clauses.add(clause());
    } while (!words.atEnd() && !words.sees("RETURNING"));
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
        match, condition, match == Command.Match.ONLY_SOURCE ? inserted() : assignments(), false);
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

  private List<Command.Assignment> assignments() {
    return words.list(
        () -> {
          Token column = column();
          words.expect("=");
          return new Command.Assignment(
              column, words.until(",", "FROM", "WHERE", "WHEN", "RETURNING"));
        });
  }

  /** It may have its table's alias before it. */
  private Token column() {
    return words.name().table();
  }

  private List<Token> where() {
    return words.accept("WHERE") ? words.until("RETURNING") : ALWAYS;
  }

  private Token alias(Name table, String... next) {
    return words.accept("AS") || !(words.atEnd() || Stream.of(next).anyMatch(words::sees))
        ? words.word()
        : table.table();
  }
}
