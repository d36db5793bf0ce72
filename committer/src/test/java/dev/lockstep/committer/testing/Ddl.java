package dev.lockstep.committer.testing;

import static dev.lockstep.table.testing.RandomValues.type;

import dev.lockstep.committer.internal.concurrency.TableLocks;
import dev.lockstep.committer.internal.publish.Publisher;
import dev.lockstep.committer.internal.publish.Restores;
import dev.lockstep.committer.internal.publish.TableStatements;
import dev.lockstep.committer.internal.read.StateSnapshot;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.schema.Remarks;
import dev.lockstep.table.internal.schema.Schema;
import dev.lockstep.table.internal.schema.TableLayout;
import dev.lockstep.table.internal.storage.LocalStorage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Commits what SQL's DDL would for one table, in tests that have no SQL. */
public final class Ddl {
  private final TableName name;
  private final Timeline timeline;
  private final Publisher publisher;
  private final TableStatements statements;

  public Ddl(Path lake, String table) throws IOException {
    name = TableName.parse(table);
    timeline = Timeline.create(new LocalStorage(lake));
    publisher = new Publisher(timeline, TestWriter.HASTY);
    statements = new TableStatements(publisher, TableLocks.NONE);
  }

  /** A definition with the key {@code id BIGINT}, and more columns such as {@code "n INT"}. */
  public TableDefinition with(String... columns) {
    TableDefinition.Builder table =
        TableDefinition.builder(name).column("id", type("BIGINT")).primaryKey("id");
    for (String column : columns) {
      String[] nameAndType = column.split(" ", 2);
      table.column(nameAndType[0], type(nameAndType[1]));
    }
    return table.build();
  }

  /** Creates or alters the table to have these columns, and returns the commit. */
  public long define(String... columns) throws IOException {
    if (!statements.create(with(columns), Remarks::of)) {
      statements.alter(layout(), with(columns), Map.of(), Map.of(), Remarks::of);
    }
    return timeline.latest().head().number();
  }

  /** Sets the table's only CHECK, named {@code positive}. */
  public void check(String column) throws IOException {
    remark(
        schema ->
            remarks(
                List.of(
                    new Remarks.Check(
                        "positive",
                        column + " >= 0",
                        Map.of(column, schema.field(column).orElseThrow().id()))),
                Map.of()));
  }

  /** Sets the table's only DEFAULT. */
  public void fallback(String column, String sql) throws IOException {
    remark(schema -> remarks(List.of(), Map.of(schema.field(column).orElseThrow().id(), sql)));
  }

  public void dropCheck() throws IOException {
    remark(schema -> Remarks.NONE);
  }

  public void restore(long commit) throws IOException {
    new Restores(publisher, TableLocks.NONE)
        .restore(new StateSnapshot(timeline.at(commit)), List.of(name));
  }

  /** The stored type of a column. */
  public String typeOf(String column) throws IOException {
    return layout().field(column).type().asSummaryString();
  }

  public TableLayout layout() throws IOException {
    return new StateSnapshot(timeline.latest()).table(name).layout();
  }

  private void remark(Function<Schema, Remarks> remarks) throws IOException {
    TableLayout table = layout();
    statements.alter(table, table.schema().toDefinition(name), Map.of(), Map.of(), remarks);
  }

  private static Remarks remarks(List<Remarks.Check> checks, Map<Integer, String> defaults) {
    return new Remarks(null, Map.of(), List.of(), null, null, checks, defaults);
  }
}
