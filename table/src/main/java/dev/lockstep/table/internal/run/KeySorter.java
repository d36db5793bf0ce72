package dev.lockstep.table.internal.run;

import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Deque;

/**
 * A stable sort of records by key, which also finds where the versions of one key end.
 *
 * <p>It radix-sorts a compact array of eight key bytes per record, so it rarely touches a row.
 * Records that tie are sorted again by their next eight bytes. No key is a prefix of another, so
 * records that still tie where a key ends have the same key.
 */
final class KeySorter {
  /** The memory that sorting takes for each record: two arrays of addresses, two of words. */
  static final int BYTES_PER_RECORD = 4 * Long.BYTES;

  private static final int SMALL_RANGE = 48;
  private static final int DIGIT_VALUES = 1 << Byte.SIZE;

  private record Range(int from, int to, int depth) {}

  private final Records records;
  private final long[] addresses;
  private final long[] words;
  private final long[] spareAddresses;
  private final long[] spareWords;
  private final BitSet superseded = new BitSet();
  private final Deque<Range> unsorted = new ArrayDeque<>();

  private KeySorter(Records records, long[] addresses) {
    this.records = records;
    this.addresses = addresses;
    words = new long[addresses.length];
    spareAddresses = new long[addresses.length];
    spareWords = new long[addresses.length];
  }

  /** Sorts in place. Returns the positions that are followed by a later version of their key. */
  static BitSet sort(Records records, long[] addresses) {
    KeySorter sorter = new KeySorter(records, addresses);
    sorter.unsorted.push(new Range(0, addresses.length, 0));
    while (!sorter.unsorted.isEmpty()) {
      sorter.sort(sorter.unsorted.pop());
    }
    return sorter.superseded;
  }

  private void sort(Range range) {
    for (int i = range.from; i < range.to; i++) {
      words[i] = records.keyWord(addresses[i], range.depth);
    }
    if (range.to - range.from <= SMALL_RANGE) {
      insertionSort(range.from, range.to);
    } else {
      radixSort(range.from, range.to);
    }
    int compared = range.depth + Long.BYTES;
    int start = range.from;
    while (start < range.to) {
      int end = start + 1;
      while (end < range.to && words[end] == words[start]) {
        end++;
      }
      if (end - start > 1) {
        if (records.keyLength(addresses[start]) <= compared) {
          superseded.set(start, end - 1);
        } else {
          unsorted.push(new Range(start, end, compared));
        }
      }
      start = end;
    }
  }

  private void insertionSort(int from, int to) {
    for (int i = from + 1; i < to; i++) {
      long word = words[i];
      long address = addresses[i];
      int j = i;
      for (; j > from && Long.compareUnsigned(words[j - 1], word) > 0; j--) {
        words[j] = words[j - 1];
        addresses[j] = addresses[j - 1];
      }
      words[j] = word;
      addresses[j] = address;
    }
  }

  /** Least significant byte first, passing by the bytes in which all words agree. */
  private void radixSort(int from, int to) {
    long differing = 0;
    for (int i = from; i < to; i++) {
      differing |= words[i] ^ words[from];
    }
    for (int shift = 0; shift < Long.SIZE; shift += Byte.SIZE) {
      if (digit(differing, shift) != 0) {
        distribute(from, to, shift);
      }
    }
  }

  private void distribute(int from, int to, int shift) {
    int[] next = new int[DIGIT_VALUES + 1];
    next[0] = from;
    for (int i = from; i < to; i++) {
      next[digit(words[i], shift) + 1]++;
    }
    for (int digit = 1; digit < DIGIT_VALUES; digit++) {
      next[digit] += next[digit - 1];
    }
    for (int i = from; i < to; i++) {
      int target = next[digit(words[i], shift)]++;
      spareWords[target] = words[i];
      spareAddresses[target] = addresses[i];
    }
    System.arraycopy(spareWords, from, words, from, to - from);
    System.arraycopy(spareAddresses, from, addresses, from, to - from);
  }

  private static int digit(long word, int shift) {
    return (int) (word >>> shift) & (DIGIT_VALUES - 1);
  }
}
