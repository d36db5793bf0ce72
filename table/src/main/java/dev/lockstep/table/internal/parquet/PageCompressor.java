package dev.lockstep.table.internal.parquet;

import com.github.luben.zstd.Zstd;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.compression.CompressionCodecFactory;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;

/** Compresses pages with zstd directly. Parquet's own codecs go through Hadoop. */
final class PageCompressor implements CompressionCodecFactory.BytesInputCompressor {
  private static final int LEVEL = 1;

  @Override
  public BytesInput compress(BytesInput page) throws IOException {
    ByteArrayOutputStream whole = new ByteArrayOutputStream(Math.toIntExact(page.size()));
    page.writeAllTo(whole);
    return BytesInput.from(Zstd.compress(whole.toByteArray(), LEVEL));
  }

  @Override
  public CompressionCodecName getCodecName() {
    return CompressionCodecName.ZSTD;
  }

  @Override
  public void release() {}
}
