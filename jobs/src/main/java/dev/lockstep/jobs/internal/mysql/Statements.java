package dev.lockstep.jobs.internal.mysql;

import dev.lockstep.jobs.internal.database.SourceTable;
import dev.lockstep.jobs.internal.database.Subscriber;
import dev.lockstep.table.TableName;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** Passes on the statements that the log has as text. */
final class Statements {
  private final Subscriber subscriber;
  private final boolean lowerCaseNames;

  Statements(Subscriber subscriber, boolean lowerCaseNames) {
    this.subscriber = subscriber;
    this.lowerCaseNames = lowerCaseNames;
  }

  /** Returns whether it was DDL on tables. */
  boolean apply(Query query) throws IOException {
    Tokens tokens = new Tokens(query.sql(), query.mode());
    try {
      return definesTables(tokens, query);
    } catch (Tokens.Unexpected e) {
      reloadMentioned(tokens, "was changed by a statement that does not tell its rows' new values");
      return true;
    }
  }

  private boolean definesTables(Tokens tokens, Query query) throws IOException {
    if (tokens.take("alter", "table")) {
      alter(taking(tokens, query), tokens, query);
    } else if (tokens.take("truncate")) {
      tokens.take("table");
      for (Subscriber.Followed table : taking(tokens, query)) {
        table.truncate();
      }
      return false;
    } else if (takesEither(tokens, "drop", "table", "tables")
        || takesEither(tokens, "rename", "table", "tables")) {
      tokens.take("if", "exists");
      // A table that is renamed goes, and its new name is found in the catalog.
      for (Tokens name : tokens.split()) {
        drop(taking(name, query));
      }
    } else if (takesEither(tokens, "drop", "database", "schema")) {
      tokens.take("if", "exists");
      String database = fold(tokens.next().text());
      drop(
          subscriber.tables().stream()
              .filter(table -> table.takes() && table.table().name().database().equals(database))
              .toList());
    } else if (tokens.isAt("insert", "replace", "update", "delete", "with", "load")) {
      reloadMentioned(tokens, "was changed by a session whose binlog_format is not ROW");
      return false;
    } else {
      return tokens.take("create", "table") || tokens.take("drop", "index");
    }
    return true;
  }

  private static boolean takesEither(Tokens tokens, String verb, String noun, String synonym) {
    return tokens.take(verb, noun) || tokens.take(verb, synonym);
  }

  private void alter(List<Subscriber.Followed> named, Tokens tokens, Query query)
      throws IOException {
    // This one changes a second table too.
    Tokens ahead = tokens.copy();
    Tokens.require(!ahead.skipPast("exchange") || !ahead.take("partition"));
    List<Tokens> clauses = tokens.split();
    if (clauses.stream().anyMatch(Statements::renamesTable)) {
      drop(named);
      return;
    }
    for (Subscriber.Followed table : named) {
      try {
        AlterTable alter = new AlterTable(table.table(), query.isStrict());
        SourceTable next = alter.apply(clauses);
        // A load's description may be from before this statement or from after it.
        if (alter.touchesColumns && !table.isLive()) {
          table.reload("was altered while its rows were being read");
        } else if (alter.touchesColumns) {
          table.alter(next, alter.initial);
        }
      } catch (Tokens.Unexpected e) {
        table.reload("was altered in a way that may have changed its values");
      }
    }
  }

  private static boolean renamesTable(Tokens clause) {
    Tokens ahead = clause.copy();
    return ahead.take("rename") && !ahead.isAt("column", "index", "key");
  }

  private static void drop(List<Subscriber.Followed> tables) throws IOException {
    for (Subscriber.Followed table : tables) {
      table.drop();
    }
  }

  private void reloadMentioned(Tokens tokens, String reason) throws IOException {
    for (Subscriber.Followed table : subscriber.tables()) {
      if (table.takes() && tokens.mentions(table.table().name().table())) {
        table.reload(reason);
      }
    }
  }

  /** The table that is named next, if this transaction is news to it. */
  private List<Subscriber.Followed> taking(Tokens tokens, Query query) {
    TableName name = tokens.table(query.database());
    return Stream.ofNullable(
            subscriber.table(new TableName(fold(name.database()), fold(name.table()))))
        .filter(Subscriber.Followed::takes)
        .toList();
  }

  private String fold(String name) {
    return lowerCaseNames ? name.toLowerCase(Locale.ROOT) : name;
  }
}
