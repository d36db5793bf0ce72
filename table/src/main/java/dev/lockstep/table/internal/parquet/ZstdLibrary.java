package dev.lockstep.table.internal.parquet;

import com.github.luben.zstd.util.Native;
import java.io.IOException;

/**
 * zstd's native code, which is unpacked into the temporary folder. zstd's classes do that as they
 * initialize, and one that fails to is unusable until the process ends.
 */
public final class ZstdLibrary {
  private static volatile boolean loaded;

  private ZstdLibrary() {}

  /** Comes before any use of zstd. After a failure, the next call tries again. */
  public static void load() throws IOException {
    if (!loaded) {
      try {
        Native.load();
      } catch (LinkageError e) {
        throw new IOException(
            "zstd's native library cannot be loaded from %s. Make room there, or set java.io.tmpdir to a folder from which programs may run."
                .formatted(System.getProperty("java.io.tmpdir")),
            e);
      }
      loaded = true;
    }
  }
}
