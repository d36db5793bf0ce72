package dev.lockstep.source.internal.index;

import dev.lockstep.source.internal.connector.Store;
import dev.lockstep.source.internal.transform.RowDigest;
import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * Numbers the equal rows of a multiset, which gives each a key: its digest and its ordinal.
 *
 * <p>A copy counts upwards from 1. The log adds and removes rows at the low end. So the ordinals of
 * a digest have no gaps, and the log needs only the lowest, which is 1 whatever was copied.
 */
public final class Ordinals {
  private static final long FIRST = 1;

  private final Store.Space lowest;

  public Ordinals(Store store) {
    lowest = store.create();
  }

  /** The key of a row that the log adds. */
  public byte[] add(byte[] digest) {
    long ordinal = get(digest) - 1;
    set(digest, ordinal);
    return keyOf(digest, ordinal);
  }

  /** The key of a row that the log removes. For a copy, that of its next row. */
  public byte[] take(byte[] digest) {
    long ordinal = get(digest);
    set(digest, ordinal + 1);
    return keyOf(digest, ordinal);
  }

  /** Learns a key of the lake table. Keys may come in any order, and from any bucket. */
  public void learn(byte[] key) {
    byte[] digest = Arrays.copyOf(key, RowDigest.BYTES);
    long ordinal = ByteBuffer.wrap(key).getLong(RowDigest.BYTES);
    byte[] stored = lowest.get(digest);
    if (stored == null || ordinal < ByteBuffer.wrap(stored).getLong()) {
      set(digest, ordinal);
    }
  }

  public void drop() {
    lowest.drop();
  }

  private long get(byte[] digest) {
    byte[] stored = lowest.get(digest);
    return stored == null ? FIRST : ByteBuffer.wrap(stored).getLong();
  }

  private void set(byte[] digest, long ordinal) {
    lowest.put(digest, ByteBuffer.allocate(Long.BYTES).putLong(ordinal).array());
  }

  private static byte[] keyOf(byte[] digest, long ordinal) {
    return ByteBuffer.allocate(RowDigest.BYTES + Long.BYTES).put(digest).putLong(ordinal).array();
  }
}
