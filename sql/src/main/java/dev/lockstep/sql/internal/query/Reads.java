package dev.lockstep.sql.internal.query;

import dev.lockstep.committer.Scan;
import dev.lockstep.committer.internal.read.VisibleTable;
import dev.lockstep.committer.internal.transaction.OpenTransaction;
import dev.lockstep.table.RowReader;
import java.io.IOException;
import java.util.List;

/** Where a statement's tables are read: in a snapshot, or in a transaction. */
public interface Reads {
  /** Reads each table in the snapshot that it was found in. */
  Reads SNAPSHOT =
      new Reads() {
        @Override
        public Scan scan(VisibleTable table) {
          return table.scan();
        }

        @Override
        public RowReader lookUp(VisibleTable table, List<List<Object>> keys) throws IOException {
          return table.lookUp(keys);
        }
      };

  Scan scan(VisibleTable table) throws IOException;

  RowReader lookUp(VisibleTable table, List<List<Object>> keys) throws IOException;

  static Reads in(OpenTransaction transaction) {
    return new Reads() {
      @Override
      public Scan scan(VisibleTable table) throws IOException {
        return transaction.table(table.layout().name().toString()).scan();
      }

      @Override
      public RowReader lookUp(VisibleTable table, List<List<Object>> keys) throws IOException {
        return transaction.lookUp(table.layout().name(), keys);
      }
    };
  }
}
