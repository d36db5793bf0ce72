package dev.lockstep.table.internal.run;

import dev.lockstep.table.internal.row.ByteSink;
import org.apache.flink.table.data.binary.BinaryRowData;

/**
 * Rows of one bucket, packed in the order in which they came. The same bytes cross the network and
 * then serve as the write buffer's memory, so a row is not copied on its own after it was encoded.
 *
 * <p>Each record is the key's length and the row's, as two ints, then the encoded key and the
 * binary row.
 *
 * @param hasGaps whether any row has an {@link Omission}
 */
public record RowBlock(Bucket bucket, int rows, boolean hasGaps, byte[] bytes) {
  private static final int HEADER_BYTES = 2 * Integer.BYTES;

  static void append(ByteSink key, BinaryRowData row, byte[] omission, ByteSink block) {
    block.putInt(key.length());
    block.putInt(row.getSizeInBytes() + omission.length);
    block.put(key.array(), 0, key.length());
    block.put(row);
    block.put(omission, 0, omission.length);
  }

  static int keyOffset(int record) {
    return record + HEADER_BYTES;
  }

  static int keyLength(byte[] block, int record) {
    return ByteSink.intAt(block, record);
  }

  static int rowOffset(byte[] block, int record) {
    return keyOffset(record) + keyLength(block, record);
  }

  static int rowLength(byte[] block, int record) {
    return ByteSink.intAt(block, record + Integer.BYTES);
  }

  /** Where the record after this one starts. */
  static int next(byte[] block, int record) {
    return rowOffset(block, record) + rowLength(block, record);
  }
}
