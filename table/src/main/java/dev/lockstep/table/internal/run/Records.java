package dev.lockstep.table.internal.run;

import dev.lockstep.table.internal.row.ByteSink;
import java.util.Arrays;
import java.util.List;
import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.table.data.binary.BinaryRowData;

/** The records of some blocks, each known by an address: its block and its offset there. */
final class Records {
  private static final int CACHE_LINE_BYTES = 64;
  private static final int LINES_TOUCHED = 3;

  private final byte[][] blocks;
  private final MemorySegment[][] segments;
  private final int count;

  @SuppressWarnings("UnusedVariable") // Keeps the compiler from dropping the reads that make it.
  private int touched;

  Records(List<RowBlock> source) {
    blocks = source.stream().map(RowBlock::bytes).toArray(byte[][]::new);
    segments =
        Arrays.stream(blocks)
            .map(block -> new MemorySegment[] {MemorySegmentFactory.wrap(block)})
            .toArray(MemorySegment[][]::new);
    count = source.stream().mapToInt(RowBlock::rows).reduce(0, Math::addExact);
  }

  /** All addresses, in the order in which the rows came. */
  long[] addresses() {
    long[] addresses = new long[count];
    int found = 0;
    for (int i = 0; i < blocks.length; i++) {
      for (int record = 0; record < blocks[i].length; record = RowBlock.next(blocks[i], record)) {
        addresses[found++] = ((long) i << Integer.SIZE) | record;
      }
    }
    return addresses;
  }

  /**
   * Brings some records into the processor's cache. Sorted, they lie all over the buffer, and these
   * reads wait for memory together where those of one row after another would wait in turn.
   */
  void touch(long[] addresses, int from, int to) {
    int sum = 0;
    for (int i = from; i < to; i++) {
      byte[] block = block(addresses[i]);
      for (int line = 0; line < LINES_TOUCHED; line++) {
        sum += block[Math.min((int) addresses[i] + line * CACHE_LINE_BYTES, block.length - 1)];
      }
    }
    touched += sum;
  }

  void pointTo(long address, BinaryRowData row) {
    byte[] block = block(address);
    row.pointTo(
        segments[(int) (address >>> Integer.SIZE)],
        RowBlock.rowOffset(block, (int) address),
        RowBlock.rowLength(block, (int) address));
  }

  int keyLength(long address) {
    return RowBlock.keyLength(block(address), (int) address);
  }

  /** Eight bytes of a key from the given depth on, with zeros past its end. */
  long keyWord(long address, int depth) {
    byte[] block = block(address);
    int left = keyLength(address) - depth;
    if (left <= 0) {
      return 0;
    }
    // A row of at least eight bytes follows every key, so this never reads past the block.
    return ByteSink.prefixAt(block, RowBlock.keyOffset((int) address) + depth, left);
  }

  private byte[] block(long address) {
    return blocks[(int) (address >>> Integer.SIZE)];
  }
}
