package dev.lockstep.mirror.internal.image;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.zip.CRC32;
import org.roaringbitmap.RoaringBitmap;

/** A mask in the binary form that Iceberg and Delta share. */
public final class DeletionVector {
  /** The length before the vector, and the checksum after it. */
  public static final int FRAME_BYTES = 2 * Integer.BYTES;

  private static final int MAGIC = 1_681_511_377;

  private DeletionVector() {}

  /** The frame is big-endian. Inside is a 64-bit bitmap, little-endian, of one 32-bit part. */
  public static byte[] encode(RoaringBitmap mask) {
    int length = Integer.BYTES + Long.BYTES + Integer.BYTES + mask.serializedSizeInBytes();
    ByteBuffer out = ByteBuffer.allocate(length + FRAME_BYTES).putInt(length);
    mask.serialize(out.order(ByteOrder.LITTLE_ENDIAN).putInt(MAGIC).putLong(1).putInt(0));
    CRC32 crc = new CRC32();
    crc.update(out.array(), Integer.BYTES, length);
    return out.order(ByteOrder.BIG_ENDIAN).putInt((int) crc.getValue()).array();
  }
}
