package dev.lockstep.server.internal.access;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.Base64;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.PBEKeySpec;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.commons.codec.digest.HmacAlgorithms;
import org.apache.commons.codec.digest.HmacUtils;

/** The server's side of one SCRAM-SHA-256 exchange (RFC 7677), without channel binding. */
public final class Scram {
  public static final String MECHANISM = "SCRAM-SHA-256";

  private static final int ITERATIONS = 4096;
  private static final int KEY_BITS = 256;
  private static final SecureRandom RANDOM = new SecureRandom();
  private static final byte[] SALT_KEY = random();
  private static final Pattern CLIENT_FIRST =
      Pattern.compile("([ny],,)(n=[^,]*,r=([!-+--~]+)(?:,.*)?)");
  private static final Pattern CLIENT_FINAL = Pattern.compile("(.*),p=([A-Za-z0-9+/]{43}=)");

  /** What checks a password, and does not give it away. */
  public record Verifier(byte[] storedKey, byte[] serverKey) {
    static Verifier of(String user, String password) {
      try {
        byte[] salted =
            SecretKeyFactory.getInstance("PBKDF2WithHmacSHA256")
                .generateSecret(
                    new PBEKeySpec(password.toCharArray(), saltOf(user), ITERATIONS, KEY_BITS))
                .getEncoded();
        return new Verifier(
            DigestUtils.sha256(hmac(salted, "Client Key")), hmac(salted, "Server Key"));
      } catch (GeneralSecurityException e) {
        throw new IllegalStateException(e);
      }
    }
  }

  private final String user;
  private final Verifier verifier;
  private String expectedFinal = "";
  private String transcript = "";

  /**
   * Without a verifier the exchange looks the same and fails at its end, so that nobody learns
   * which users exist.
   */
  public Scram(String user, Optional<Verifier> verifier) {
    this.user = user;
    this.verifier = verifier.orElseGet(() -> new Verifier(random(), random()));
  }

  /** The answer to the client's first message. Empty if that is malformed. */
  public Optional<String> challenge(String clientFirst) {
    Matcher first = CLIENT_FIRST.matcher(clientFirst);
    if (!first.matches()) {
      return Optional.empty();
    }
    String nonce = first.group(3) + base64(random());
    String challenge = "r=%s,s=%s,i=%d".formatted(nonce, base64(saltOf(user)), ITERATIONS);
    expectedFinal = "c=%s,r=%s".formatted(base64(first.group(1).getBytes(UTF_8)), nonce);
    transcript = String.join(",", first.group(2), challenge, expectedFinal);
    return Optional.of(challenge);
  }

  /** The answer to its last message. Empty unless that proves the password. */
  public Optional<String> verify(String clientFinal) {
    Matcher last = CLIENT_FINAL.matcher(clientFinal);
    if (!last.matches() || !last.group(1).equals(expectedFinal)) {
      return Optional.empty();
    }
    byte[] clientKey = Base64.getDecoder().decode(last.group(2));
    byte[] signature = hmac(verifier.storedKey, transcript);
    for (int i = 0; i < clientKey.length; i++) {
      clientKey[i] ^= signature[i];
    }
    return MessageDigest.isEqual(DigestUtils.sha256(clientKey), verifier.storedKey)
        ? Optional.of("v=" + base64(hmac(verifier.serverKey, transcript)))
        : Optional.empty();
  }

  private static byte[] saltOf(String user) {
    return hmac(SALT_KEY, user);
  }

  private static byte[] hmac(byte[] key, String text) {
    return new HmacUtils(HmacAlgorithms.HMAC_SHA_256, key).hmac(text);
  }

  private static byte[] random() {
    byte[] bytes = new byte[KEY_BITS / Byte.SIZE];
    RANDOM.nextBytes(bytes);
    return bytes;
  }

  private static String base64(byte[] bytes) {
    return Base64.getEncoder().encodeToString(bytes);
  }
}
