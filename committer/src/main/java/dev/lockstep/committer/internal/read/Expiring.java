package dev.lockstep.committer.internal.read;

import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.RowReader;
import dev.lockstep.table.internal.storage.Storage;
import java.io.IOException;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.function.SupplierWithException;
import org.jspecify.annotations.Nullable;

/** Tells a reader whose file is gone that its commit has expired, if that is why. */
record Expiring(Storage storage, long commit) {
  <T> T read(SupplierWithException<T, IOException> read) throws IOException {
    try {
      return read.get();
    } catch (LockstepException e) {
      throw explain(e);
    }
  }

  RowReader around(RowReader rows) {
    return new RowReader() {
      @Override
      public RowType rowType() {
        return rows.rowType();
      }

      @Override
      public @Nullable RowData next() throws IOException {
        try {
          return rows.next();
        } catch (LockstepException e) {
          throw explain(e);
        }
      }

      @Override
      public void close() throws IOException {
        rows.close();
      }
    };
  }

  private LockstepException explain(LockstepException failure) throws IOException {
    Timeline.open(storage).latest().requireRetained(commit);
    return failure;
  }
}
