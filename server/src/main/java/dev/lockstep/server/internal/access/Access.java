package dev.lockstep.server.internal.access;

import com.google.common.net.InetAddresses;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.config.Options;
import io.netty.handler.ssl.JdkSslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import java.io.File;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Optional;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** Where a server listens, and what it asks of its clients. */
public record Access(InetAddress address, Users users, @Nullable JdkSslContext tls) {
  /** Refuses an address beyond loopback without users and TLS. */
  public static Access of(String host, Options options) {
    Access access = new Access(resolve(host), Users.of(options), tls(options));
    if (!access.address.isLoopbackAddress() && (access.users.isEmpty() || access.tls == null)) {
      throw new LockstepException(
          "Other machines can reach %s, so a server there needs users and TLS. Set 'server.reader.NAME' or 'server.writer.NAME', and 'server.tls.certificate' and 'server.tls.key'."
              .formatted(host));
    }
    return access;
  }

  /** For what holds no rows and changes nothing. */
  public static Access open(String host) {
    return new Access(resolve(host), Users.NONE, null);
  }

  /** The failure to listen on a port. */
  public LockstepException cannotBind(int port, Throwable cause) {
    return new LockstepException(
        "Port %d of %s cannot be used: %s. Choose another."
            .formatted(port, InetAddresses.toAddrString(address), cause.getMessage()),
        cause);
  }

  private static InetAddress resolve(String host) {
    try {
      return InetAddress.getByName(host);
    } catch (UnknownHostException e) {
      throw new LockstepException(
          "'%s' is no address of this machine. Give one such as 127.0.0.1.".formatted(host), e);
    }
  }

  private static @Nullable JdkSslContext tls(Options options) {
    Optional<String> certificate = options.find(ServerOptions.CERTIFICATE);
    Optional<String> key = options.find(ServerOptions.KEY);
    if (certificate.isEmpty() && key.isEmpty()) {
      return null;
    }
    try {
      return (JdkSslContext)
          SslContextBuilder.forServer(new File(certificate.orElse("")), new File(key.orElse("")))
              .sslProvider(SslProvider.JDK)
              .build();
    } catch (IllegalArgumentException | SSLException e) {
      throw new LockstepException(
          "TLS needs two PEM files: a certificate chain in 'server.tls.certificate', and in"
              + " 'server.tls.key' a key that starts with BEGIN PRIVATE KEY. 'openssl pkey'"
              + " converts other keys.",
          e);
    }
  }
}
