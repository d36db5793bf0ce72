package dev.lockstep.source.internal.connector;

import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import javax.crypto.Cipher;
import javax.crypto.KeyGenerator;
import javax.crypto.SecretKey;
import javax.crypto.spec.IvParameterSpec;

/**
 * Keeps the source's rows unreadable while they wait on local disk, since they have the columns
 * that a transform withholds. Its key is only in memory. Records come back in the order in which
 * they went in.
 */
public final class OneTimeCipher {
  private static final int KEY_BITS = 128;

  private final SecretKey key;
  private final Cipher encrypting;
  private final Cipher decrypting;

  public OneTimeCipher() {
    try {
      KeyGenerator keys = KeyGenerator.getInstance("AES");
      keys.init(KEY_BITS);
      key = keys.generateKey();
      encrypting = start(Cipher.ENCRYPT_MODE, key);
      decrypting = start(Cipher.DECRYPT_MODE, key);
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("This JVM has no AES.", e);
    }
  }

  public byte[] encrypt(byte[] record) {
    return record.length == 0 ? record : encrypting.update(record);
  }

  public byte[] decrypt(byte[] record) {
    return record.length == 0 ? record : decrypting.update(record);
  }

  /**
   * Encrypts or decrypts a record that may come back in any order. No two may have one number, and
   * a cipher that does this serves no stream.
   */
  public byte[] apply(long number, byte[] record) {
    try {
      byte[] counter = ByteBuffer.allocate(encrypting.getBlockSize()).putLong(number).array();
      encrypting.init(Cipher.ENCRYPT_MODE, key, new IvParameterSpec(counter));
      return encrypting.doFinal(record);
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }

  /** A key serves one stream, so the counter may start at 0. */
  private static Cipher start(int mode, SecretKey key) throws GeneralSecurityException {
    Cipher cipher = Cipher.getInstance("AES/CTR/NoPadding");
    cipher.init(mode, key, new IvParameterSpec(new byte[cipher.getBlockSize()]));
    return cipher;
  }
}
