package dev.lockstep.kafka.internal;

import dev.lockstep.source.internal.connector.Store;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * One transaction's events, sorted within groups. They move from the heap to disk once they are
 * many.
 */
final class EventStore implements AutoCloseable {
  private final Store store;
  private final long mostBytes;
  private final NavigableMap<byte[], Event> heap = new TreeMap<>(Arrays::compareUnsigned);
  private long bytes;
  private @Nullable SpilledEvents disk;

  EventStore(Store store, long mostBytes) {
    this.store = store;
    this.mostBytes = mostBytes;
  }

  /** A key, to be filled with so many bytes more. */
  static ByteBuffer keyIn(int group, int bytes) {
    return ByteBuffer.allocate(Integer.BYTES + bytes).putInt(group);
  }

  void put(byte[] key, Event event) {
    if (disk != null) {
      disk.put(key, event);
      return;
    }
    heap.put(key, event);
    bytes += event.change().bytes();
    if (bytes > mostBytes) {
      disk = new SpilledEvents(store.create());
      heap.forEach(disk::put);
      heap.clear();
    }
  }

  @Nullable Event get(byte[] key) {
    return disk == null ? heap.get(key) : disk.get(key);
  }

  /** Other groups may be changed while it is gone through. */
  Iterable<Event> group(int group) {
    byte[] prefix = keyIn(group, 0).array();
    return () ->
        disk != null
            ? disk.withPrefix(prefix)
            : List.copyOf(heap.subMap(prefix, keyIn(group + 1, 0).array()).values()).iterator();
  }

  @Override
  public void close() {
    if (disk != null) {
      disk.close();
    }
  }
}
