package dev.lockstep.table.testing;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.util.Base64;

/** Self-signed certificates for 127.0.0.1, from the JDK's keytool. */
public final class Certificates {
  private static final String PASSWORD = "password";

  private Certificates() {}

  /** Writes {@code NAME.key} and {@code NAME.crt}, and returns the latter. */
  public static Path pem(Path folder, String name) throws Exception {
    Path file = folder.resolve(name + ".p12");
    Process keytool =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "keytool").toString(),
                "-genkeypair",
                "-keyalg",
                "EC",
                "-alias",
                name,
                "-dname",
                "CN=" + name,
                "-ext",
                "san=ip:127.0.0.1",
                "-storepass",
                PASSWORD,
                "-keystore",
                file.toString())
            .start();
    if (keytool.waitFor() != 0) {
      throw new IOException("keytool has failed.");
    }
    KeyStore store = KeyStore.getInstance(file.toFile(), PASSWORD.toCharArray());
    Path key =
        write(
            folder.resolve(name + ".key"),
            "PRIVATE KEY",
            store.getKey(name, PASSWORD.toCharArray()).getEncoded());
    // The server takes only a key that is its own user's alone.
    Files.setPosixFilePermissions(key, PosixFilePermissions.fromString("rw-------"));
    Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxr-xr-x"));
    if (System.getProperty("user.name").equals("root")) {
      Files.setOwner(
          key, key.getFileSystem().getUserPrincipalLookupService().lookupPrincipalByName("nobody"));
    }
    return write(
        folder.resolve(name + ".crt"), "CERTIFICATE", store.getCertificate(name).getEncoded());
  }

  /** The driver's settings for trusting only one certificate. */
  public static String[] trustingOnly(Path certificate, Path file, String mode) throws Exception {
    KeyStore store = KeyStore.getInstance("PKCS12");
    store.load(null, null);
    try (InputStream in = Files.newInputStream(certificate);
        OutputStream out = Files.newOutputStream(file)) {
      store.setCertificateEntry(
          "only", CertificateFactory.getInstance("X.509").generateCertificate(in));
      store.store(out, PASSWORD.toCharArray());
    }
    return new String[] {
      "jdbc.properties.sslMode: " + mode,
      "jdbc.properties.trustCertificateKeyStoreUrl: " + file.toUri(),
      "jdbc.properties.trustCertificateKeyStorePassword: " + PASSWORD
    };
  }

  private static Path write(Path file, String label, byte[] encoded) throws IOException {
    return Files.writeString(
        file,
        "-----BEGIN %1$s-----\n%2$s\n-----END %1$s-----\n"
            .formatted(label, Base64.getMimeEncoder().encodeToString(encoded)));
  }
}
