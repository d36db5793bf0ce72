package dev.lockstep.table.internal.parquet;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.binary.BinarySection;
import org.apache.flink.table.data.binary.BinarySegmentUtils;
import org.apache.parquet.schema.PrimitiveType;

/** Values of one leaf column in Parquet's PLAIN encoding, except that a boolean takes a byte. */
final class PlainValues {
  static final VarHandle INT =
      MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
  static final VarHandle LONG =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  /** The width of values that each follow their length. */
  static final int VARIABLE = 0;

  private final int width;
  private byte[] bytes = new byte[256];
  private int length;
  private int count;

  PlainValues(int width) {
    this.width = width;
  }

  static int widthOf(PrimitiveType type) {
    return switch (type.getPrimitiveTypeName()) {
      case BOOLEAN -> 1;
      case INT32, FLOAT -> Integer.BYTES;
      case INT64, DOUBLE -> Long.BYTES;
      case BINARY -> VARIABLE;
      case FIXED_LEN_BYTE_ARRAY, INT96 -> type.getTypeLength();
    };
  }

  /** How many bytes the value at an offset takes, with its length if it has one. */
  static int sizeAt(byte[] plain, int offset, int width) {
    return width == VARIABLE ? Integer.BYTES + (int) INT.get(plain, offset) : width;
  }

  byte[] bytes() {
    return bytes;
  }

  int length() {
    return length;
  }

  int count() {
    return count;
  }

  int sizeAt(int offset) {
    return sizeAt(bytes, offset, width);
  }

  /** Adds the low bytes of a number, as many as a value has. */
  void add(long bits) {
    int at = extend(width);
    LONG.set(bytes, at, bits);
  }

  void add(BinarySection value) {
    int size = value.getSizeInBytes();
    int at = extend(Integer.BYTES + size);
    INT.set(bytes, at, size);
    BinarySegmentUtils.copyToBytes(
        value.getSegments(), value.getOffset(), bytes, at + Integer.BYTES, size);
  }

  /**
   * Adds a row's string or bytes, and allocates nothing. Their slot has their offset and size or,
   * under a set top bit, their size and up to seven bytes themselves.
   */
  void addBytes(BinaryRowData row, int position) {
    long slot = row.getLong(position);
    int size = slot < 0 ? (int) (slot >>> (Long.SIZE - Byte.SIZE)) & Byte.MAX_VALUE : (int) slot;
    int at = extend(Integer.BYTES + size);
    INT.set(bytes, at, size);
    if (slot < 0) {
      LONG.set(bytes, at + Integer.BYTES, slot);
    } else {
      BinarySegmentUtils.copyToBytes(
          row.getSegments(),
          row.getOffset() + (int) (slot >>> Integer.SIZE),
          bytes,
          at + Integer.BYTES,
          size);
    }
  }

  /** Adds a value that is encoded already. */
  void add(byte[] plain, int offset, int size) {
    int at = extend(size);
    System.arraycopy(plain, offset, bytes, at, size);
  }

  void clear() {
    length = 0;
    count = 0;
  }

  /** Leaves room to read or write a long at any value. */
  private int extend(int size) {
    int at = length;
    length += size;
    count++;
    if (length + Long.BYTES > bytes.length) {
      bytes = Arrays.copyOf(bytes, Math.max(length + Long.BYTES, 2 * bytes.length));
    }
    return at;
  }
}
