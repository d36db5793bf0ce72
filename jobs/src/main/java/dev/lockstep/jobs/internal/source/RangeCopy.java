package dev.lockstep.jobs.internal.source;

import dev.lockstep.jobs.internal.database.Chunk;
import dev.lockstep.jobs.internal.database.RowParser;
import dev.lockstep.jobs.internal.database.SourceDatabase;
import dev.lockstep.table.LockstepException;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Consumer;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/** Copies a range of one table's rows, on a connection of its own. */
final class RangeCopy implements AutoCloseable {
  private static final int ROWS_AT_A_TIME = 512;

  private final SourceDatabase database;
  private final Task.Load load;
  private final Chunk range;
  private final List<Item.Target> targets;
  private final RowParser parser;
  private final Connection connection;
  private SourceDatabase.@Nullable Rows rows;
  private @Nullable String frozen;

  RangeCopy(SourceDatabase database, Task.Load load, Chunk range) throws SQLException {
    this.database = database;
    this.load = load;
    this.range = range;
    this.targets = load.lakes().stream().map(Item.Target::new).toList();
    this.parser = new RowParser(database, load.table(), load.lakes().get(0).schema());
    this.connection = database.server().connect();
  }

  /**
   * Emits some rows, and returns whether there may be more. It gives up on a table that DDL has
   * changed.
   */
  boolean emitSome(Consumer<Item> out) throws SQLException, IOException {
    try {
      if (rows == null) {
        if (!load.lakes().get(0).schema().isKeyed()) {
          frozen = database.freeze(connection, load.table());
        }
        rows = database.read(connection, load.table(), parser.positions(), range);
      }
      for (int count = 0; count < ROWS_AT_A_TIME; count++) {
        byte @Nullable [] @Nullable [] cells = rows.next();
        if (cells == null) {
          return false;
        }
        RowData row = parser.parse(RowKind.INSERT, cells);
        targets.forEach(target -> out.accept(new Item.Row(target, row, null)));
      }
      return true;
    } catch (SQLException | LockstepException e) {
      close();
      if (!database.hasChanged(load.table())) {
        throw e;
      }
      return false;
    }
  }

  /** For a table without a key, the state that was read, unless it was given up on before. */
  @Nullable String frozen() {
    return frozen;
  }

  /** An orderly end would read all rows that are under way. */
  @Override
  public void close() throws SQLException {
    connection.abort(Runnable::run);
  }
}
