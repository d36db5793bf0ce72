package dev.lockstep.sql.internal;

import dev.lockstep.committer.ConflictException;
import dev.lockstep.sql.internal.value.SqlError;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.apache.flink.util.function.SupplierWithException;
import org.jspecify.annotations.Nullable;

/** Gives failures the forms in which a session throws them. */
final class Failures {
  private Failures() {}

  static <T extends @Nullable Object> T unwrapped(SupplierWithException<T, IOException> work)
      throws IOException {
    try {
      return work.get();
    } catch (UncheckedIOException e) {
      throw e.getCause();
    } catch (ConflictException e) {
      throw new SqlError(SqlError.CONFLICT, e.getMessage() + " (SQLSTATE 40001)");
    } catch (StackOverflowError e) {
      throw SqlError.nestedTooDeeply();
    }
  }
}
