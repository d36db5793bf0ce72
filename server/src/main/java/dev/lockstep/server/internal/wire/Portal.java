package dev.lockstep.server.internal.wire;

import static java.util.Objects.requireNonNull;

import dev.lockstep.server.internal.dialect.Reply;
import dev.lockstep.sql.internal.Result;
import dev.lockstep.sql.internal.value.SqlError;
import dev.lockstep.table.internal.config.Count;
import java.io.IOException;
import java.time.ZoneId;
import java.util.List;
import java.util.Optional;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.util.function.ThrowingRunnable;
import org.jspecify.annotations.Nullable;

/** A statement with its parameters, and the rows of it that the client has yet to fetch. */
final class Portal implements AutoCloseable {
  final Prepared statement;
  final List<@Nullable Object> parameters;
  private final List<Boolean> binary;
  private @Nullable Reply reply;
  private boolean exhausted;

  /** {@code binary} has the formats of its columns. */
  Portal(Prepared statement, List<@Nullable Object> parameters, List<Boolean> binary) {
    this.statement = statement;
    this.parameters = parameters;
    this.binary = binary;
  }

  boolean hasRun() {
    return reply != null;
  }

  boolean isExhausted() {
    return exhausted;
  }

  /** A client that has not asked for the columns again would misread others than it knows. */
  void requireAsDescribed() {
    if (statement.described != null
        && !statement.described.equals(
            requireNonNull(reply)
                .rows()
                .map(rows -> new Replies.Columns(rows.names(), rows.types(), List.of()).oids())
                .orElse(List.of()))) {
      throw new SqlError(
          SqlError.NOT_SUPPORTED,
          "The statement's columns have changed since it was prepared. Prepare it again.");
    }
  }

  void start(Reply started) {
    reply = started;
  }

  /** Of its rows, once it has run. */
  Optional<Replies.Columns> columns() {
    return requireNonNull(reply).rows().map(rows -> columns(rows.names(), rows.types()));
  }

  Replies.Columns columns(List<String> names, List<LogicalType> types) {
    if (binary.size() > 1 && binary.size() != names.size()) {
      throw new SqlError(
          Message.VIOLATION,
          "The result has %s, and was given %s."
              .formatted(Count.of(names.size(), "column"), Count.of(binary.size(), "format")));
    }
    return new Replies.Columns(names, types, binary);
  }

  /**
   * Sends so many more rows, or with 0 all. After the last, it runs {@code ending} and then says
   * that it is complete.
   */
  void fetch(int most, Replies replies, ZoneId zone, ThrowingRunnable<IOException> ending)
      throws IOException {
    Reply started = requireNonNull(reply);
    long sent = 0;
    if (started.rows().isPresent()) {
      Result rows = started.rows().get();
      Replies.Columns columns = columns().orElseThrow();
      for (@Nullable Object[] row = rows.next(); row != null; row = rows.next()) {
        replies.row(row, columns, zone);
        if (++sent == most) {
          replies.signal(Replies.Signal.SUSPENDED);
          return;
        }
      }
    }
    exhausted = true;
    ending.run();
    replies.complete(started.tag(sent));
  }

  @Override
  public void close() {
    if (reply != null) {
      reply.close();
    }
  }
}
