package dev.lockstep.table.internal.run;

import static java.util.Objects.requireNonNull;

import dev.lockstep.table.internal.schema.TableLayout;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.LongSupplier;
import java.util.function.Predicate;

/**
 * Holds blocks of any number of tables within one memory budget. Past it, the fullest bucket
 * becomes a run.
 *
 * @param <T> tells apart the streams of rows that must not share a run
 */
public final class WriteBuffer<T> {
  /** A rough price of holding a block, apart from its bytes. */
  private static final int BLOCK_OVERHEAD_BYTES = 160;

  private record Slot<T>(T stream, Bucket bucket) {}

  private static final class Held {
    final TableLayout table;
    final List<RowBlock> blocks = new ArrayList<>();
    long bytes;

    Held(TableLayout table) {
      this.table = table;
    }
  }

  private final LongSupplier budgetBytes;
  private final RunWriter runs;
  private final BiConsumer<T, Run> written;
  private final Map<Slot<T>, Held> held = new LinkedHashMap<>();
  private long heldBytes;

  /** Runs go to {@code written} in an order in which a key's later versions come later. */
  public WriteBuffer(LongSupplier budgetBytes, RunWriter runs, BiConsumer<T, Run> written) {
    this.budgetBytes = budgetBytes;
    this.runs = runs;
    this.written = written;
  }

  /** Takes a block over, without copying it. All blocks of a stream have the same layout. */
  public void add(T stream, TableLayout table, RowBlock block) throws IOException {
    long bytes =
        block.bytes().length
            + BLOCK_OVERHEAD_BYTES
            + (long) block.rows() * KeySorter.BYTES_PER_RECORD;
    Held bucket =
        held.computeIfAbsent(new Slot<>(stream, block.bucket()), unused -> new Held(table));
    bucket.blocks.add(block);
    bucket.bytes += bytes;
    heldBytes += bytes;
    while (heldBytes > budgetBytes.getAsLong()) {
      write(
          Collections.max(
                  held.entrySet(), Comparator.comparingLong(entry -> entry.getValue().bytes))
              .getKey());
    }
  }

  /** Writes out all that is held of the chosen streams. */
  public void flush(Predicate<T> chosen) throws IOException {
    for (Slot<T> slot : List.copyOf(held.keySet())) {
      if (chosen.test(slot.stream)) {
        write(slot);
      }
    }
  }

  private void write(Slot<T> slot) throws IOException {
    Held bucket = requireNonNull(held.remove(slot));
    heldBytes -= bucket.bytes;
    written.accept(slot.stream, runs.write(bucket.table, bucket.blocks));
  }
}
