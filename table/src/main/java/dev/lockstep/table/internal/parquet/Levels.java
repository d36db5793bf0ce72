package dev.lockstep.table.internal.parquet;

import dev.lockstep.table.internal.row.ByteSink;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.apache.parquet.column.values.bitpacking.BytePacker;
import org.apache.parquet.column.values.bitpacking.Packer;

/**
 * Small numbers in Parquet's hybrid of run lengths and bit packing: levels, and dictionary entries.
 */
final class Levels {
  private static final int GROUP = 8;

  private Levels() {}

  /** As one run: repeated if all are alike, else packed. zstd finds what other runs would save. */
  static void encode(int[] numbers, int count, int bitWidth, ByteSink out) {
    if (count > 0 && Arrays.equals(numbers, 0, count - 1, numbers, 1, count)) {
      putVarint(count << 1, out);
      for (int shift = 0; shift < bitWidth; shift += Byte.SIZE) {
        out.putByte(numbers[0] >>> shift);
      }
    } else {
      putVarint(((count + GROUP - 1) / GROUP) << 1 | 1, out);
      pack(numbers, count, bitWidth, out);
    }
  }

  /** Pads to a whole group. */
  static void pack(int[] numbers, int count, int bitWidth, ByteSink out) {
    BytePacker packer = Packer.LITTLE_ENDIAN.newBytePacker(bitWidth);
    int groups = (count + GROUP - 1) / GROUP;
    byte[] packed = new byte[groups * bitWidth];
    for (int group = 0; group < count / GROUP; group++) {
      packer.pack8Values(numbers, group * GROUP, packed, group * bitWidth);
    }
    if (count % GROUP != 0) {
      int[] last = new int[GROUP];
      System.arraycopy(numbers, count - count % GROUP, last, 0, count % GROUP);
      packer.pack8Values(last, 0, packed, (groups - 1) * bitWidth);
    }
    out.put(packed, 0, packed.length);
  }

  /** Reads runs of either kind. The result may be longer than asked for, by padding. */
  static int[] decode(ByteBuffer in, int count, int bitWidth) {
    BytePacker packer = Packer.LITTLE_ENDIAN.newBytePacker(bitWidth);
    int[] numbers = new int[count + GROUP];
    for (int done = 0; done < count; ) {
      int header = getVarint(in);
      if ((header & 1) == 0) {
        int number = 0;
        for (int shift = 0; shift < bitWidth; shift += Byte.SIZE) {
          number |= (in.get() & 0xFF) << shift;
        }
        Arrays.fill(numbers, done, done + (header >>> 1), number);
        done += header >>> 1;
      } else {
        int at = in.position();
        for (int groups = header >>> 1; groups > 0; groups--, at += bitWidth, done += GROUP) {
          packer.unpack8Values(in, at, numbers, done);
        }
        in.position(at);
      }
    }
    return numbers;
  }

  private static void putVarint(int value, ByteSink out) {
    for (; value >= 0x80; value >>>= 7) {
      out.putByte(value | 0x80);
    }
    out.putByte(value);
  }

  private static int getVarint(ByteBuffer in) {
    int value = 0;
    for (int shift = 0; ; shift += 7) {
      byte next = in.get();
      value |= (next & 0x7F) << shift;
      if (next >= 0) {
        return value;
      }
    }
  }
}
