package dev.lockstep.table.internal.row;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.apache.flink.table.data.binary.BinarySection;
import org.apache.flink.table.data.binary.BinarySegmentUtils;

/** A growing byte array that is meant to be reused. Numbers go in big-endian. */
public final class ByteSink {
  private static final VarHandle INT =
      MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN);
  private static final VarHandle LONG =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);

  private byte[] bytes;
  private int length;

  public ByteSink() {
    this(0);
  }

  /** With room for some bytes. */
  public ByteSink(int expected) {
    bytes = new byte[Math.max(64, expected)];
  }

  /** The backing array, valid up to {@link #length} and until the next write. */
  public byte[] array() {
    return bytes;
  }

  public int length() {
    return length;
  }

  public byte[] toArray() {
    return Arrays.copyOf(bytes, length);
  }

  public void clear() {
    length = 0;
  }

  public void putByte(int value) {
    int at = extend(1);
    bytes[at] = (byte) value;
  }

  public void putInt(int value) {
    int at = extend(Integer.BYTES);
    INT.set(bytes, at, value);
  }

  public void putLong(long value) {
    int at = extend(Long.BYTES);
    LONG.set(bytes, at, value);
  }

  public void put(byte[] source, int offset, int count) {
    int at = extend(count);
    System.arraycopy(source, offset, bytes, at, count);
  }

  public void put(BinarySection source) {
    int at = extend(source.getSizeInBytes());
    BinarySegmentUtils.copyToBytes(
        source.getSegments(), source.getOffset(), bytes, at, source.getSizeInBytes());
  }

  /** Compares as unsigned bytes, which is the order of keys. */
  public int compareWith(byte[] other, int otherLength) {
    return Arrays.compareUnsigned(bytes, 0, length, other, 0, otherLength);
  }

  public int compareWith(ByteSink other) {
    return compareWith(other.bytes, other.length);
  }

  /** The first eight bytes, with zeros past the end. */
  public long prefix() {
    return prefixAt(bytes, 0, length);
  }

  /** The same for a stretch of an array, which must have eight bytes from the offset on. */
  public static long prefixAt(byte[] bytes, int offset, int length) {
    long word = longAt(bytes, offset);
    return length >= Long.BYTES ? word : word & ~(-1L >>> (Byte.SIZE * length));
  }

  public static int intAt(byte[] bytes, int offset) {
    return (int) INT.get(bytes, offset);
  }

  public static long longAt(byte[] bytes, int offset) {
    return (long) LONG.get(bytes, offset);
  }

  /** Makes room for more bytes, and returns where they go. */
  private int extend(int count) {
    int at = length;
    length = Math.addExact(length, count);
    if (length > bytes.length) {
      bytes = Arrays.copyOf(bytes, Math.max(length, bytes.length * 2));
    }
    return at;
  }
}
