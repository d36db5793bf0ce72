package dev.lockstep.source.internal.connector;

import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Scratch maps that may be larger than the heap. Nothing in them outlives a job's attempt.
 * Thread-safe.
 */
public interface Store {
  /**
   * A map whose keys are in the order of their unsigned bytes. Failures are {@link
   * UncheckedIOException}s.
   */
  interface Space {
    byte @Nullable [] get(byte[] key);

    void put(byte[] key, byte[] value);

    void delete(byte[] key);

    /**
     * The first few entries from a key on whose keys begin with a prefix; none only if there is
     * none.
     */
    List<Map.Entry<byte[], byte[]>> scan(byte[] prefix, byte[] from);

    /**
     * All entries in order, fetched a few at a time. Those that were passed may be changed
     * meanwhile.
     */
    default Iterable<Map.Entry<byte[], byte[]>> entries() {
      return entries(new byte[0]);
    }

    /** The same for those whose keys begin with a prefix. */
    default Iterable<Map.Entry<byte[], byte[]>> entries(byte[] prefix) {
      return () ->
          Stream.iterate(
                  scan(prefix, prefix),
                  some -> !some.isEmpty(),
                  some -> scan(prefix, after(some.get(some.size() - 1).getKey())))
              .flatMap(List::stream)
              .iterator();
    }

    /** Frees its room. It must not be used again. */
    void drop();
  }

  /** An empty one. */
  Space create();

  /** The first key after another. */
  static byte[] after(byte[] key) {
    return Arrays.copyOf(key, key.length + 1);
  }
}
