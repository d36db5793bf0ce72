package dev.lockstep.table.internal.scan;

import java.util.List;

/**
 * The cursors of a merge, in a binary heap. Unlike a {@code PriorityQueue}, it replaces its first
 * in one pass.
 */
final class RunHeap {
  private final RunCursor[] heap;
  private int size;

  /** Each cursor stands on a row. */
  RunHeap(List<RunCursor> cursors) {
    heap = cursors.toArray(RunCursor[]::new);
    size = heap.length;
    for (int parent = size / 2 - 1; parent >= 0; parent--) {
      sink(parent, heap[parent]);
    }
  }

  boolean isEmpty() {
    return size == 0;
  }

  RunCursor first() {
    return heap[0];
  }

  RunCursor removeFirst() {
    return replaceFirst(heap[--size]);
  }

  /** Returns the one that was first. */
  RunCursor replaceFirst(RunCursor cursor) {
    RunCursor first = heap[0];
    sink(0, cursor);
    return first;
  }

  private void sink(int from, RunCursor cursor) {
    int at = from;
    for (int child = 2 * at + 1; child < size; child = 2 * at + 1) {
      child += child + 1 < size && heap[child + 1].precedes(heap[child]) ? 1 : 0;
      if (cursor.precedes(heap[child])) {
        break;
      }
      heap[at] = heap[child];
      at = child;
    }
    heap[at] = cursor;
  }
}
