package dev.lockstep.e2e.soak;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import dev.lockstep.table.internal.storage.ForwardingStorage;
import dev.lockstep.table.internal.storage.Storage;
import java.io.IOException;
import java.time.Duration;

/**
 * Lets the checker keep up with the commits, which mostly have the same data files. It remembers a
 * read only briefly, so that a file which was wrongly deleted is still missed.
 */
final class RecentReads extends ForwardingStorage {
  private record Range(String path, long offset, int length) {}

  private final Cache<Range, byte[]> recent =
      CacheBuilder.newBuilder().expireAfterWrite(Duration.ofSeconds(20)).build();

  RecentReads(Storage storage) {
    super(storage);
  }

  @Override
  public byte[] read(String path, long offset, int length) throws IOException {
    Range range = new Range(path, offset, length);
    byte[] bytes = recent.getIfPresent(range);
    if (bytes == null) {
      bytes = super.read(path, offset, length);
      recent.put(range, bytes);
    }
    return bytes;
  }
}
