package dev.lockstep.mirror.internal.image;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.table.internal.storage.StoredJson;
import java.io.IOException;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.List;
import org.apache.commons.codec.digest.DigestUtils;
import org.roaringbitmap.RoaringBitmap;

/** Short digests, which tell that something has not changed. */
public final class Digests {
  private Digests() {}

  /** Of things that can be stored as JSON. */
  public static String of(Object... parts) throws IOException {
    return DigestUtils.sha256Hex(StoredJson.encode(List.of(parts))).substring(0, 32);
  }

  /** Of a file's mask, in 16 hexadecimal digits. */
  static String ofMask(String path, RoaringBitmap mask) {
    MessageDigest digest = DigestUtils.getSha256Digest();
    digest.update(path.getBytes(UTF_8));
    return HexFormat.of().formatHex(digest.digest(DeletionVector.encode(mask)), 0, Long.BYTES);
  }
}
