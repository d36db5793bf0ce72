package dev.lockstep.server.internal.access;

import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.config.Option;
import dev.lockstep.table.internal.config.Options;
import java.security.MessageDigest;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.commons.codec.digest.DigestUtils;

/**
 * A server's users. Each has one secret, which is a password for SQL and browsers, and a bearer
 * token for engines.
 */
public final class Users {
  public static final Users NONE = new Users(Map.of());

  /**
   * A token is sent without a name and can be guessed at speed, so it must be long. ASCII needs no
   * normalizing for SCRAM.
   */
  private static final Pattern SECRET = Pattern.compile("[!-~]{16,1024}");

  /** It keeps only what checks the secret. */
  public record User(boolean mayWrite, Scram.Verifier verifier, byte[] digest) {}

  private final Map<String, User> byName;

  private Users(Map<String, User> byName) {
    this.byName = byName;
  }

  static Users of(Options options) {
    Map<String, User> users = new HashMap<>();
    for (Option<String> role : List.of(ServerOptions.READERS, ServerOptions.WRITERS)) {
      options
          .all(role)
          .forEach(
              (name, typed) -> {
                // A secret that comes from a file often ends in a line break.
                String secret = typed.strip();
                if (!SECRET.matcher(secret).matches()) {
                  throw new LockstepException(
                      "The secret of user '%s' must have 16 or more ASCII characters, and no space. 'openssl rand -hex 16' makes one."
                          .formatted(name));
                }
                if (users.put(
                        name,
                        new User(
                            role.equals(ServerOptions.WRITERS),
                            Scram.Verifier.of(name, secret),
                            DigestUtils.sha256(secret)))
                    != null) {
                  throw new LockstepException(
                      "User '%s' is both a reader and a writer. Remove one of the two options."
                          .formatted(name));
                }
              });
    }
    return new Users(users);
  }

  public boolean isEmpty() {
    return byName.isEmpty();
  }

  public Optional<User> named(String name) {
    return Optional.ofNullable(byName.get(name));
  }

  public boolean acceptsToken(String token) {
    return byName.values().stream().anyMatch(user -> has(user, token));
  }

  public boolean acceptsPassword(String name, String password) {
    return named(name).filter(user -> has(user, password)).isPresent();
  }

  private static boolean has(User user, String secret) {
    return MessageDigest.isEqual(user.digest, DigestUtils.sha256(secret));
  }
}
