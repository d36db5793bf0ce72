package dev.lockstep.table.internal.run;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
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
    final List<RowBlock> blocks = new ArrayList<>();
    long bytes;
  }

  /** Makes a run of one bucket's blocks. A key's later versions come in later calls. */
  @FunctionalInterface
  public interface Outlet<T> {
    void write(T stream, List<RowBlock> blocks) throws IOException;
  }

  private final LongSupplier budgetBytes;
  private final Outlet<T> outlet;
  private final Map<Slot<T>, Held> held = new LinkedHashMap<>();
  private long heldBytes;

  public WriteBuffer(LongSupplier budgetBytes, Outlet<T> outlet) {
    this.budgetBytes = budgetBytes;
    this.outlet = outlet;
  }

  /** Takes a block over, without copying it. All blocks of a stream have the same layout. */
  public void add(T stream, RowBlock block) throws IOException {
    long bytes =
        block.bytes().length
            + BLOCK_OVERHEAD_BYTES
            + (long) block.rows() * KeySorter.BYTES_PER_RECORD;
    Held bucket = held.computeIfAbsent(new Slot<>(stream, block.bucket()), unused -> new Held());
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
    outlet.write(slot.stream, bucket.blocks);
  }
}
