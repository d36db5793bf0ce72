package dev.lockstep.sql.internal.text;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Parses CREATE, ALTER, DROP and TRUNCATE. */
record DefinitionParser(Words words) {
  Optional<Command> parse() {
    if (words.accept("CREATE")) {
      return Optional.of(create(words.accept("OR REPLACE")));
    }
    if (words.accept("ALTER")) {
      return Optional.of(alter());
    }
    if (words.accept("DROP")) {
      return Optional.of(drop());
    }
    return words.accept("TRUNCATE TABLE", "TRUNCATE")
        ? Optional.of(new Command.Truncate(words.name()))
        : Optional.empty();
  }

  private Command create(boolean replaces) {
    if (words.accept("VIEW")) {
      boolean lenient = words.accept("IF NOT EXISTS");
      return view(words.name(), lenient, replaces);
    }
    if (words.accept("EXTERNAL TABLE")) {
      return external(words.accept("IF NOT EXISTS"), replaces);
    }
    if (!replaces && words.accept("SCHEMA", "DATABASE")) {
      boolean lenient = words.accept("IF NOT EXISTS");
      return new Command.CreateSchema(words.word(), lenient);
    }
    if (replaces || !words.accept("TABLE")) {
      throw words.expected(
          replaces ? "VIEW or EXTERNAL TABLE" : "TABLE, VIEW, SCHEMA or EXTERNAL TABLE");
    }
    return table(words.accept("IF NOT EXISTS"));
  }

  private Command view(Name name, boolean lenient, boolean replaces) {
    List<Token> columns = words.sees("(") ? words.inParentheses(words::word) : List.of();
    words.expect("AS");
    return new Command.CreateView(name, lenient, replaces, columns, words.until());
  }

  private Command table(boolean lenient) {
    Name name = words.name();
    Command.Elements elements =
        words.sees("AS")
            ? new ElementParser(words).none()
            : new ElementParser(words).inParentheses();
    String comment = words.accept("COMMENT") ? words.string() : null;
    List<Token> partition =
        words.accept("PARTITIONED BY") ? words.inParentheses(words::word) : List.of();
    Map<String, String> options = words.accept("WITH") ? options() : Map.of();
    return new Command.CreateTable(
        name,
        lenient,
        elements,
        partition,
        options,
        comment,
        words.accept("AS") ? words.until() : List.of());
  }

  private Command external(boolean lenient, boolean replaces) {
    Name name = words.name();
    Command.Elements elements =
        words.sees("(")
            ? new ElementParser(words).inParentheses()
            : new ElementParser(words).none();
    if (!elements.key().isEmpty()
        || !elements.checks().isEmpty()
        || elements.columns().stream().anyMatch(column -> !column.fallback().isEmpty())) {
      throw name.table().error("An external table has no key, CHECK or DEFAULT. Leave them out.");
    }
    words.expect("USING");
    Token format = words.word();
    Map<String, String> options = new HashMap<>();
    while (!words.atEnd()) {
      if (words.accept("OPTIONS", "WITH")) {
        options.putAll(options());
      } else {
        words.expect("LOCATION");
        options.put("location", words.string());
      }
    }
    return new Command.CreateExternal(name, lenient, replaces, elements.columns(), format, options);
  }

  private Command drop() {
    if (words.accept("SCHEMA", "DATABASE")) {
      boolean lenient = words.accept("IF EXISTS");
      Token name = words.word();
      return new Command.DropSchema(
          name, lenient, !words.accept("RESTRICT") && words.accept("CASCADE"));
    }
    boolean view = words.accept("VIEW");
    if (!view && !words.accept("TABLE", "EXTERNAL TABLE")) {
      throw words.expected("TABLE, VIEW or SCHEMA");
    }
    boolean lenient = words.accept("IF EXISTS");
    return new Command.Drop(words.name(), lenient, view);
  }

  private Command alter() {
    if (words.accept("SCHEMA", "DATABASE")) {
      Token name = words.word();
      words.expect("RENAME TO");
      return new Command.RenameSchema(name, words.word());
    }
    boolean view = words.accept("VIEW");
    if (!view) {
      words.expect("TABLE");
    }
    Name name = words.name();
    if (words.accept("RENAME TO")) {
      return new Command.Rename(name, words.name());
    }
    return view ? view(name, false, true) : alterTable(name);
  }

  private Command alterTable(Name name) {
    if (words.accept("ADD COLUMN", "ADD COLUMNS", "ADD")) {
      return new Command.Add(
          name,
          words.sees("(")
              ? new ElementParser(words).inParentheses()
              : new ElementParser(words).one());
    }
    if (words.accept("DROP CONSTRAINT")) {
      return new Command.DropCheck(name, words.word());
    }
    if (words.accept("DROP COLUMN", "DROP")) {
      return new Command.DropColumn(name, words.word());
    }
    if (words.accept("RENAME COLUMN", "RENAME")) {
      Token column = words.word();
      words.expect("TO");
      return new Command.RenameColumn(name, column, words.word());
    }
    if (words.accept("ALTER COLUMN", "ALTER", "MODIFY COLUMN", "MODIFY")) {
      Token column = words.word();
      words.accept("SET DATA TYPE", "TYPE");
      return new Command.Retype(
          name, column, words.accept("DROP NOT NULL") ? null : new TypeParser(words).parse());
    }
    if (!words.accept("SET")) {
      throw words.expected("ADD, DROP, RENAME, ALTER or SET");
    }
    return new Command.SetOptions(name, options());
  }

  private Map<String, String> options() {
    Map<String, String> options = new HashMap<>();
    words
        .inParentheses(words::setting)
        .forEach(setting -> options.put(setting.getKey(), setting.getValue()));
    return options;
  }
}
