package dev.lockstep.table.internal.storage;

import java.io.IOException;
import java.io.OutputStream;

/** Remembers the ranges that were read of data files, which never change. */
public final class CachingStorage extends ForwardingStorage {
  private static final long MOST_BYTES = 32 << 20;
  private static final int ENTRY_BYTES = 200;

  private record Range(String path, long offset, int length) {}

  private final RecentlyUsed<Range, byte[]> ranges =
      new RecentlyUsed<>(MOST_BYTES, bytes -> ENTRY_BYTES + bytes.length);

  public CachingStorage(Storage real) {
    super(real);
  }

  /** Writes a new file, which its writer is likely to read next. */
  public void upload(String path, byte[] content) throws IOException {
    try (OutputStream out = create(path)) {
      out.write(content);
    }
    ranges.put(new Range(path, 0, content.length), content);
  }

  @Override
  public byte[] read(String path, long offset, int length) throws IOException {
    Range range = new Range(path, offset, length);
    byte[] bytes = ranges.get(range);
    if (bytes == null) {
      bytes = super.read(path, offset, length);
      ranges.put(range, bytes);
    }
    return bytes;
  }
}
