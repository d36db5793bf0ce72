package dev.lockstep.committer.internal.publish;

import dev.lockstep.committer.internal.state.TableEntry;
import dev.lockstep.committer.internal.state.TableState;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.committer.internal.timeline.Completion;
import dev.lockstep.committer.internal.timeline.Operation;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.config.TableOptions;
import dev.lockstep.table.internal.schema.Field;
import dev.lockstep.table.internal.schema.FieldCatalog;
import dev.lockstep.table.internal.schema.Schema;
import dev.lockstep.table.internal.schema.TableLayout;
import java.io.IOException;
import java.util.List;

/**
 * Gives a table and its columns their ids before the first file uses them. Reserving shows nothing
 * to readers and is idempotent: the loser of a race adopts what the winner reserved.
 */
public final class Reservations {
  private final Publisher publisher;

  public Reservations(Publisher publisher) {
    this.publisher = publisher;
  }

  /** The layout in which to write rows of this definition. Commits only if something is new. */
  public TableLayout reserve(TableDefinition definition) throws IOException {
    TableEntry table =
        publisher
            .publish(state -> missing(state, definition))
            .table(definition.name())
            .orElseThrow();
    TableState state = table.state();
    Schema schema = state.catalog().schemaOf(definition);
    TableState.Contents visible = state.visible();
    if (visible == null || !visible.schema().isKeyed()) {
      return table.layout(schema);
    }
    int asked = TableOptions.parse(definition.options()).find(TableOptions.BUCKETS).orElse(1);
    return table.layout(schema).withBuckets(Math.max(asked, visible.schema().buckets()));
  }

  private static List<Completion> missing(WarehouseState state, TableDefinition definition)
      throws IOException {
    TableName name = definition.name();
    TableEntry table = state.table(name).orElse(null);
    List<Field> fields =
        (table == null ? FieldCatalog.EMPTY : table.state().catalog()).missingFor(definition);
    if (fields.isEmpty()) {
      return List.of();
    }
    int id = table == null ? state.nextTableId() : table.id();
    String folder =
        table == null
            ? TableFolders.choose(
                name, id, state.tables().stream().map(TableEntry::folder).toList())
            : table.folder();
    return List.of(Completion.schema(List.of(new Operation.Reserve(id, name, folder, fields))));
  }
}
