package dev.lockstep.source.internal.index;

import dev.lockstep.source.internal.connector.OneTimeCipher;
import dev.lockstep.source.internal.connector.Store;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;

/** Records in a {@link Store}, first in and first out. For one thread at a time. */
public final class DiskQueue {
  private final Store.Space space;
  private final Deque<byte[]> fetched = new ArrayDeque<>();
  private final OneTimeCipher cipher = new OneTimeCipher();
  private long added;
  private long removed;

  public DiskQueue(Store store) {
    space = store.create();
  }

  public boolean isEmpty() {
    return added == removed;
  }

  public void add(byte[] record) {
    space.put(keyOf(added++), cipher.encrypt(record));
  }

  public byte[] remove() {
    if (fetched.isEmpty()) {
      space.scan(new byte[0], keyOf(removed)).forEach(entry -> fetched.add(entry.getValue()));
    }
    removed++;
    return cipher.decrypt(fetched.remove());
  }

  public void drop() {
    space.drop();
  }

  private static byte[] keyOf(long number) {
    return ByteBuffer.allocate(Long.BYTES).putLong(number).array();
  }
}
