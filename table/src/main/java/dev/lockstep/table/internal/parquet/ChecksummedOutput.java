package dev.lockstep.table.internal.parquet;

import java.io.IOException;
import java.io.OutputStream;
import java.util.zip.CRC32C;
import org.apache.parquet.io.OutputFile;
import org.apache.parquet.io.PositionOutputStream;
import org.jspecify.annotations.Nullable;

/** The stream under a Parquet file. It sums the whole file and, apart, its footer. */
final class ChecksummedOutput extends PositionOutputStream implements OutputFile {
  private final OutputStream out;
  private final CRC32C whole = new CRC32C();
  private final CRC32C footer = new CRC32C();
  private long position;
  private long footerOffset = -1;

  ChecksummedOutput(OutputStream out) {
    this.out = out;
  }

  /** All that is written from now on belongs to the footer. */
  void startFooter() {
    footerOffset = position;
  }

  DataFile describe(String path, long rows, long tombstones, @Nullable KeyRange keys) {
    return new DataFile(
        path,
        rows,
        tombstones,
        position,
        (int) whole.getValue(),
        footerOffset,
        (int) footer.getValue(),
        keys);
  }

  @Override
  public void write(int value) throws IOException {
    write(new byte[] {(byte) value}, 0, 1);
  }

  @Override
  public void write(byte[] bytes, int offset, int length) throws IOException {
    out.write(bytes, offset, length);
    whole.update(bytes, offset, length);
    if (footerOffset >= 0) {
      footer.update(bytes, offset, length);
    }
    position += length;
  }

  @Override
  public long getPos() {
    return position;
  }

  @Override
  public void close() throws IOException {
    out.close();
  }

  @Override
  public PositionOutputStream create(long blockSizeHint) {
    return this;
  }

  @Override
  public PositionOutputStream createOrOverwrite(long blockSizeHint) {
    return this;
  }

  @Override
  public boolean supportsBlockSize() {
    return false;
  }

  @Override
  public long defaultBlockSize() {
    return 0;
  }
}
