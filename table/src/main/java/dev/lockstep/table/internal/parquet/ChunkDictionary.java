package dev.lockstep.table.internal.parquet;

import java.util.Arrays;
import java.util.Optional;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.bytes.BytesUtils;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.page.DictionaryPage;
import org.jspecify.annotations.Nullable;

/** The distinct values of a column chunk, for as long as there are few. */
final class ChunkDictionary {
  private static final int MOST_ENTRIES = 4096;
  private static final int MOST_BYTES = 64 << 10;
  private static final long GOLDEN_RATIO = 0x9E3779B97F4A7C15L;

  private final PlainValues entries;
  private int[] offsets = new int[16];

  /** Open addressing, at most a quarter full. A slot has an entry's number plus one. */
  private int[] slots = new int[64];

  /** What the pages so far refer to. A page that was given up on may have added more. */
  private int usedCount;

  private int usedLength;

  ChunkDictionary(int width) {
    entries = new PlainValues(width);
  }

  /** The entry of each value; or null if that does not pay, and then it must not be asked again. */
  int @Nullable [] numbersOf(PlainValues page) {
    int[] numbers = new int[page.count()];
    int limit = Math.min(MOST_ENTRIES, usedCount + page.count() / 2);
    int offset = 0;
    for (int i = 0; i < numbers.length; i++) {
      int size = page.sizeAt(offset);
      numbers[i] = find(page.bytes(), offset, size);
      if (entries.count() > limit || entries.length() > MOST_BYTES) {
        return null;
      }
      offset += size;
    }
    usedCount = entries.count();
    usedLength = entries.length();
    return numbers;
  }

  int bitWidth() {
    return Math.max(1, BytesUtils.getWidthFromMaxInt(usedCount - 1));
  }

  /** Nothing if no page uses it. */
  Optional<DictionaryPage> page() {
    return usedCount == 0
        ? Optional.empty()
        : Optional.of(
            new DictionaryPage(
                BytesInput.from(entries.bytes(), 0, usedLength), usedCount, Encoding.PLAIN));
  }

  private int find(byte[] plain, int offset, int size) {
    int slot = slotOf(plain, offset, size);
    if (slots[slot] != 0) {
      return slots[slot] - 1;
    }
    int number = entries.count();
    offsets[number] = entries.length();
    entries.add(plain, offset, size);
    slots[slot] = number + 1;
    if (entries.count() == offsets.length) {
      grow();
    }
    return number;
  }

  /** The slot that has the value, or the free one that it would get. */
  private int slotOf(byte[] plain, int offset, int size) {
    int slot = hash(plain, offset, size) & (slots.length - 1);
    while (slots[slot] != 0 && !isEntry(slots[slot] - 1, plain, offset, size)) {
      slot = (slot + 1) & (slots.length - 1);
    }
    return slot;
  }

  private boolean isEntry(int number, byte[] plain, int offset, int size) {
    int at = offsets[number];
    // Values that start alike have the same size, since a length comes first.
    long differing =
        (long) PlainValues.LONG.get(entries.bytes(), at)
            ^ (long) PlainValues.LONG.get(plain, offset);
    return size <= Long.BYTES
        ? differing << (Long.SIZE - Byte.SIZE * size) == 0
        : differing == 0
            && Arrays.equals(entries.bytes(), at, at + size, plain, offset, offset + size);
  }

  private void grow() {
    offsets = Arrays.copyOf(offsets, 2 * offsets.length);
    slots = new int[2 * slots.length];
    for (int number = 0; number < entries.count(); number++) {
      slots[slotOf(entries.bytes(), offsets[number], entries.sizeAt(offsets[number]))] = number + 1;
    }
  }

  private static int hash(byte[] plain, int offset, int size) {
    long hash = 0;
    for (int done = 0; done < size; done += Long.BYTES) {
      long word = (long) PlainValues.LONG.get(plain, offset + done);
      // The shift drops what lies past the value's end.
      hash = (hash ^ (word << Math.max(0, Byte.SIZE * (done + Long.BYTES - size)))) * GOLDEN_RATIO;
      hash ^= hash >>> Integer.SIZE;
    }
    return (int) ((hash * GOLDEN_RATIO) >>> Integer.SIZE);
  }
}
