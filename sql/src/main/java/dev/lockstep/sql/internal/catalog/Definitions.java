package dev.lockstep.sql.internal.catalog;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.lockstep.committer.internal.publish.TableStatements;
import dev.lockstep.committer.internal.read.StateSnapshot;
import dev.lockstep.committer.internal.read.SystemTable;
import dev.lockstep.committer.internal.transaction.Transactor;
import dev.lockstep.sql.internal.change.CheckRule;
import dev.lockstep.sql.internal.query.Planner;
import dev.lockstep.sql.internal.text.Command;
import dev.lockstep.sql.internal.text.Lexer;
import dev.lockstep.sql.internal.text.Name;
import dev.lockstep.sql.internal.text.Token;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.schema.FieldCatalog;
import dev.lockstep.table.internal.schema.Remarks;
import dev.lockstep.table.internal.schema.TableLayout;
import java.io.IOException;
import java.util.List;
import org.apache.flink.util.function.ThrowingConsumer;

/**
 * Runs one DDL statement. Each is one commit, apart from the two that also go through a table's
 * rows.
 */
public final class Definitions {
  private final Transactor lake;
  private final Catalog catalog;
  private final Planner planner;
  private final TableStatements tables;
  private final SchemaEdits schemas;
  private final ThrowingConsumer<Command, IOException> session;

  /** The {@code session} runs another statement to its end. */
  public Definitions(
      Transactor lake,
      Catalog catalog,
      Planner planner,
      ThrowingConsumer<Command, IOException> session) {
    this.lake = lake;
    this.catalog = catalog;
    this.planner = planner;
    this.session = session;
    tables = new TableStatements(lake.publisher(), lake.locks());
    schemas = new SchemaEdits(lake.publisher());
  }

  public void run(Command.Definition statement) throws IOException {
    if (statement instanceof Command.CreateTable create) {
      createTable(create);
    } else if (statement instanceof Command.CreateView view) {
      schemas.put(fresh(view.name()), Views.define(view, planner), view.lenient(), view.replaces());
    } else if (statement instanceof Command.CreateExternal external) {
      if (!external.lenient() || catalog.resolve(external.name(), current()).isEmpty()) {
        schemas.put(
            fresh(external.name()),
            catalog.externals.define(external),
            external.lenient(),
            external.replaces());
      }
    } else if (statement instanceof Command.Alter alter) {
      alter(alter);
    } else if (statement instanceof Command.Drop drop) {
      drop(drop);
    } else if (statement instanceof Command.Rename rename) {
      rename(rename);
    } else if (statement instanceof Command.Truncate truncate) {
      tables.truncate(table(truncate.name()), List.of());
    } else if (statement instanceof Command.CreateSchema create) {
      schemas.create(create.name(), create.lenient());
    } else if (statement instanceof Command.RenameSchema rename) {
      schemas.rename(rename.name(), rename.to());
    } else {
      schemas.drop((Command.DropSchema) statement);
    }
  }

  private void createTable(Command.CreateTable create) throws IOException {
    TableName name = fresh(create.name());
    if (catalog.kindOf(name).isEmpty()) {
      TableShape shape = new TableShape(name, create, planner);
      TableDefinition definition = shape.definition();
      // Before the name is reserved.
      shape.remarks(
          FieldCatalog.EMPTY.plus(FieldCatalog.EMPTY.missingFor(definition)).schemaOf(definition));
      if (tables.create(definition, shape::remarks)) {
        if (!create.query().isEmpty()) {
          orUndo(
              new Command.Insert(quoted(name), List.of(), List.of(), create.query()),
              new Command.Drop(quoted(name), true, false));
        }
        return;
      }
    }
    if (!create.lenient()) {
      throw SchemaEdits.taken(name);
    }
  }

  /**
   * A new CHECK is stored first, so that no transaction can slip a row past the test of the old
   * ones.
   */
  private void alter(Command.Alter alter) throws IOException {
    TableLayout table = table(alter.name());
    TableShape shape = new TableShape(table, alter, planner);
    List<Command.Check> added =
        alter instanceof Command.Add add ? add.elements().checks() : List.of();
    if (added.size() > 1) {
      throw alter.name().table().error("Add one constraint at a time.");
    }
    tables.alter(table, shape.definition(), shape.renames, shape.initialValues(), shape::remarks);
    for (Command.Check check : added) {
      List<Remarks.Check> all =
          CheckRule.of(
              new StateSnapshot(lake.publisher().timeline().latest())
                  .table(table.name())
                  .layout()
                  .schema());
      orUndo(
          new Command.Assert(
              Lexer.compose(
                  "NOT EXISTS (SELECT 1 FROM ? WHERE (?) IS FALSE)",
                  quoted(table.name()).tokens(),
                  check.condition()),
              "rows of " + table.name() + " break this CHECK. Correct them first"),
          new Command.DropCheck(
              quoted(table.name()), Token.quoted(all.get(all.size() - 1).name())));
    }
  }

  private void drop(Command.Drop drop) throws IOException {
    if (drop.lenient() && catalog.resolve(drop.name(), current()).isEmpty()) {
      return;
    }
    TableName name = catalog.require(drop.name(), current());
    Catalog.Kind kind = catalog.kindOf(name).orElseThrow();
    if (drop.view() != (kind == Catalog.Kind.VIEW)) {
      throw drop.name()
          .table()
          .error(
              "%s is a %s. Use DROP %s."
                  .formatted(name, drop.view() ? "table" : "view", drop.view() ? "TABLE" : "VIEW"));
    }
    if (kind == Catalog.Kind.VIEW || kind == Catalog.Kind.EXTERNAL_TABLE) {
      schemas.move(name, null);
    } else {
      tables.drop(table(drop.name()));
    }
  }

  private void rename(Command.Rename rename) throws IOException {
    TableName from = catalog.require(rename.name(), current());
    TableName to =
        fresh(
            new Name(
                requireNonNullElse(rename.to().schema(), Token.quoted(from.database())),
                rename.to().table()));
    if (catalog.kindOf(to).isPresent()) {
      throw SchemaEdits.taken(to);
    }
    if (catalog.database(from.database()).relations().containsKey(from.table())
        && catalog.stored(from).isEmpty()) {
      schemas.move(from, to);
    } else {
      tables.rename(table(rename.name()), to);
    }
  }

  private void orUndo(Command step, Command undoing) throws IOException {
    try {
      session.accept(step);
    } catch (LockstepException e) {
      session.accept(undoing);
      throw e;
    }
  }

  private TableLayout table(Name name) {
    return catalog
        .stored(catalog.require(name, current()))
        .orElseThrow(
            () ->
                name.table()
                    .error(
                        "%s is a view, or an external or system table, which cannot be changed in this way."
                            .formatted(name)))
        .layout();
  }

  /** The name to create, which is spelt as it exists if it does. */
  private TableName fresh(Name name) {
    String schema =
        name.schema() == null
            ? current()
            : name.schema()
                .pick(catalog.schemas())
                .orElseThrow(
                    () ->
                        name.table()
                            .error(
                                "There is no schema '%s'. CREATE SCHEMA makes it."
                                    .formatted(requireNonNull(name.schema()).text())));
    if (schema.equals(SystemTable.DATABASE)) {
      throw name.table().error("The schema sys is for system tables. Choose another.");
    }
    return catalog.resolve(name, current()).orElse(new TableName(schema, name.table().text()));
  }

  private String current() {
    return planner.context().schema();
  }

  private static Name quoted(TableName name) {
    return new Name(Token.quoted(name.database()), Token.quoted(name.table()));
  }
}
