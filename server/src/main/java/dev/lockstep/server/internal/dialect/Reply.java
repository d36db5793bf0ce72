package dev.lockstep.server.internal.dialect;

import dev.lockstep.sql.internal.Result;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What a statement gives a client: rows, if it has any, and the tag that ends the reply. */
public record Reply(String kind, @Nullable Result result) implements AutoCloseable {
  private static final Set<String> COUNTING = Set.of("SELECT", "UPDATE", "DELETE", "MERGE");

  static Reply of(String tag) {
    return new Reply(tag, null);
  }

  public Optional<Result> rows() {
    return Optional.ofNullable(result).filter(Result::hasRows);
  }

  /** Takes the number of rows that were sent. */
  public String tag(long sent) {
    long count = result == null || result.hasRows() ? sent : result.count();
    // The zero is a row's OID, which PostgreSQL once had.
    return kind.equals("INSERT")
        ? "INSERT 0 " + count
        : COUNTING.contains(kind) ? kind + " " + count : kind;
  }

  @Override
  public void close() {
    if (result != null) {
      result.close();
    }
  }
}
