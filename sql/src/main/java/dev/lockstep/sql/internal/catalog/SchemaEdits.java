package dev.lockstep.sql.internal.catalog;

import static java.util.Objects.requireNonNull;

import dev.lockstep.committer.internal.publish.Publisher;
import dev.lockstep.committer.internal.read.SystemTable;
import dev.lockstep.committer.internal.state.TableEntry;
import dev.lockstep.committer.internal.timeline.Completion;
import dev.lockstep.committer.internal.timeline.Database;
import dev.lockstep.committer.internal.timeline.Operation;
import dev.lockstep.sql.internal.text.Command;
import dev.lockstep.sql.internal.text.Token;
import dev.lockstep.sql.internal.value.SqlError;
import dev.lockstep.table.TableName;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Changes schemas, and the views and external tables in them. Each edit is checked as it commits.
 */
record SchemaEdits(Publisher publisher) {
  static SqlError taken(Object name) {
    return new SqlError(
        SqlError.INVALID,
        "%s already exists. Choose another name, or write IF NOT EXISTS.".formatted(name));
  }

  void create(Token name, boolean lenient) throws IOException {
    publish(
        catalog -> {
          if (name.pick(catalog.schemas()).isEmpty()) {
            return List.of(setting(name.text(), catalog.database(name.text()), List.of()));
          }
          if (!lenient) {
            throw taken("Schema " + name.text());
          }
          return List.of();
        });
  }

  void drop(Command.DropSchema drop) throws IOException {
    publish(
        catalog -> {
          if (drop.lenient() && drop.name().pick(catalog.schemas()).isEmpty()) {
            return List.of();
          }
          String schema = changeable(catalog, drop.name());
          if (!drop.cascade() && !catalog.contents(schema).isEmpty()) {
            throw drop.name()
                .error(
                    "Schema %s is not empty. Drop what it has first, or write CASCADE."
                        .formatted(schema));
          }
          return List.of(
              setting(
                  schema,
                  null,
                  tablesOf(catalog, schema)
                      .<Operation>map(
                          table -> new Operation.Drop(table.id(), /* freesName= */ true))
                      .toList()));
        });
  }

  void rename(Token name, Token to) throws IOException {
    publish(
        catalog -> {
          String schema = changeable(catalog, name);
          if (to.pick(catalog.schemas()).isPresent()) {
            throw taken("Schema " + to.text());
          }
          Database old = catalog.database(schema);
          List<Operation> moves =
              tablesOf(catalog, schema)
                  .<Operation>map(
                      table ->
                          new Operation.Rename(
                              table.id(), new TableName(to.text(), table.name().table())))
                  .toList();
          return List.of(
              setting(schema, null, List.of()),
              setting(
                  to.text(),
                  new Database(to.text(), old.comment(), old.properties(), old.relations()),
                  moves));
        });
  }

  void put(TableName name, Database.Relation relation, boolean lenient, boolean replaces)
      throws IOException {
    publish(
        catalog -> {
          Catalog.Kind own =
              relation.format().equals(Views.FORMAT)
                  ? Catalog.Kind.VIEW
                  : Catalog.Kind.EXTERNAL_TABLE;
          if (catalog.kindOf(name).filter(kind -> !replaces || kind != own).isEmpty()) {
            return List.of(
                editing(
                    catalog.database(name.database()),
                    relations -> relations.put(name.table(), relation)));
          }
          if (!lenient) {
            throw taken(name);
          }
          return List.of();
        });
  }

  /** Renames a view or an external table within its schema, or with no new name drops it. */
  void move(TableName from, @Nullable TableName to) throws IOException {
    if (to != null && !to.database().equals(from.database())) {
      throw SqlError.notSupported("Moving a view or an external table to another schema");
    }
    publish(
        catalog -> {
          if (to != null && catalog.kindOf(to).isPresent()) {
            throw taken(to);
          }
          return List.of(
              editing(
                  catalog.database(from.database()),
                  relations ->
                      Optional.ofNullable(relations.remove(from.table()))
                          .filter(moved -> to != null)
                          .ifPresent(moved -> relations.put(requireNonNull(to).table(), moved))));
        });
  }

  private void publish(Function<Catalog, List<Completion>> edit) throws IOException {
    publisher.publish(state -> edit.apply(new Catalog(publisher.timeline(), state)));
  }

  private static String changeable(Catalog catalog, Token name) {
    String schema = catalog.schema(name);
    if (schema.equals(Catalog.DEFAULT_SCHEMA) || schema.equals(SystemTable.DATABASE)) {
      throw name.error(
          "The schema '%s' is always there. Drop or rename its tables instead.".formatted(schema));
    }
    return schema;
  }

  private static Stream<TableEntry> tablesOf(Catalog catalog, String schema) {
    return catalog.state.tables().stream()
        .filter(table -> !table.isDropped() && table.name().database().equals(schema));
  }

  private static Completion editing(
      Database database, Consumer<Map<String, Database.Relation>> edit) {
    Map<String, Database.Relation> relations = new HashMap<>(database.relations());
    edit.accept(relations);
    return setting(
        database.name(),
        new Database(database.name(), database.comment(), database.properties(), relations),
        List.of());
  }

  private static Completion setting(
      String name, @Nullable Database database, List<Operation> operations) {
    return Completion.schema(new Database.Change(name, database), operations);
  }
}
