package dev.lockstep.sink.internal;

import dev.lockstep.committer.internal.concurrency.ConcurrencyOptions;
import dev.lockstep.compaction.internal.MaintenanceOptions;
import dev.lockstep.table.internal.config.Option;
import java.util.List;
import java.util.stream.Stream;

/** The options of a sink. */
public final class SinkOptions {
  public static final Option<String> WAREHOUSE = Option.text("warehouse");

  /** Only one writer holds a name: a new one fences the old with its first commit. */
  public static final Option<String> WRITER_NAME = ConcurrencyOptions.WRITER_NAME;

  /** Lets a job run from state that its writer has since moved past, writing rows again. */
  public static final Option<Boolean> ALLOW_REWIND = Option.flag("writer.allow-rewind");

  /** The heap that each writer subtask may fill with rows, of all tables together. */
  public static final Option<Long> BUFFER_SIZE =
      Option.bytes("write.buffer-size", 64 << 10).withDefault(128L << 20);

  public static final List<Option<?>> ALL =
      Stream.of(
              List.<Option<?>>of(WAREHOUSE, ALLOW_REWIND, BUFFER_SIZE),
              ConcurrencyOptions.ALL,
              MaintenanceOptions.ALL)
          .flatMap(List::stream)
          .toList();

  private SinkOptions() {}
}
