package dev.lockstep.table.internal.parquet;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdDecompressCtx;
import java.io.IOException;
import java.util.Objects;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;

/** Shares zstd's contexts among all readers: making one costs more than a small page does. */
final class PageDecompressor {
  private static final BlockingQueue<ZstdDecompressCtx> IDLE =
      new ArrayBlockingQueue<>(Runtime.getRuntime().availableProcessors());

  private PageDecompressor() {}

  static byte[] decompress(byte[] stored, int start, int length) throws IOException {
    ZstdLibrary.load();
    byte[] content = new byte[Math.toIntExact(Zstd.getFrameContentSize(stored, start, length))];
    ZstdDecompressCtx zstd = Objects.requireNonNullElseGet(IDLE.poll(), ZstdDecompressCtx::new);
    try {
      zstd.decompressByteArray(content, 0, content.length, stored, start, length);
      return content;
    } finally {
      if (!IDLE.offer(zstd)) {
        zstd.close();
      }
    }
  }
}
