package dev.lockstep.table.internal.parquet;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdCompressCtx;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.compression.CompressionCodecFactory;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;

/** Compresses a file's pages with zstd directly. Parquet's own codecs go through Hadoop. */
final class PageCompressor implements CompressionCodecFactory.BytesInputCompressor {
  private static final int LEVEL = 1;

  private final ZstdCompressCtx zstd;
  private final Gathered page = new Gathered();
  private byte[] compressed = {};

  PageCompressor() throws IOException {
    ZstdLibrary.load();
    zstd = new ZstdCompressCtx().setLevel(LEVEL);
  }

  /** The result is valid until the next call, and Parquet copies it at once. */
  @Override
  public BytesInput compress(BytesInput parts) throws IOException {
    page.reset();
    parts.writeAllTo(page);
    int bound = Math.toIntExact(Zstd.compressBound(page.size()));
    if (compressed.length < bound) {
      compressed = new byte[bound];
    }
    return BytesInput.from(
        compressed, 0, zstd.compressByteArray(compressed, 0, bound, page.array(), 0, page.size()));
  }

  @Override
  public CompressionCodecName getCodecName() {
    return CompressionCodecName.ZSTD;
  }

  @Override
  public void release() {
    zstd.close();
  }

  private static final class Gathered extends ByteArrayOutputStream {
    byte[] array() {
      return buf;
    }
  }
}
