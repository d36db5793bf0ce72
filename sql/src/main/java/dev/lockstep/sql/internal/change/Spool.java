package dev.lockstep.sql.internal.change;

import com.google.common.io.FileBackedOutputStream;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.binary.BinarySegmentUtils;
import org.jspecify.annotations.Nullable;

/** Binary rows that wait in memory or, once they are many, in a temporary file. */
final class Spool implements Closeable {
  private static final int MOST_IN_MEMORY = 8 << 20;

  private final int arity;
  private final FileBackedOutputStream bytes = new FileBackedOutputStream(MOST_IN_MEMORY);
  private final DataOutputStream out = new DataOutputStream(new BufferedOutputStream(bytes));
  private @Nullable DataInputStream in;
  private long left;

  Spool(int arity) {
    this.arity = arity;
  }

  void add(BinaryRowData row) throws IOException {
    out.writeInt(row.getSizeInBytes());
    out.write(
        BinarySegmentUtils.copyToBytes(row.getSegments(), row.getOffset(), row.getSizeInBytes()));
    left++;
  }

  /**
   * Takes the next rows, of about so many bytes. Empty at the end. None may be added afterwards.
   */
  List<BinaryRowData> take(long mostBytes) throws IOException {
    if (in == null) {
      out.flush();
      in = new DataInputStream(bytes.asByteSource().openBufferedStream());
    }
    List<BinaryRowData> rows = new ArrayList<>();
    for (long taken = 0; left > 0 && taken < mostBytes; left--) {
      byte[] content = in.readNBytes(in.readInt());
      BinaryRowData row = new BinaryRowData(arity);
      row.pointTo(MemorySegmentFactory.wrap(content), 0, content.length);
      rows.add(row);
      taken += content.length;
    }
    return rows;
  }

  @Override
  public void close() throws IOException {
    if (in != null) {
      in.close();
    }
    bytes.reset();
  }
}
