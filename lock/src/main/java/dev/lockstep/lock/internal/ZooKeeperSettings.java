package dev.lockstep.lock.internal;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How to reach an ensemble.
 *
 * @param url hosts with ports, and commas between them
 * @param credentials {@code user:password} for digest authentication
 * @param restricted whether only the identity that creates a node may use it
 */
public record ZooKeeperSettings(
    String url,
    String basePath,
    Duration sessionTimeout,
    Duration connectionTimeout,
    @Nullable String credentials,
    boolean restricted) {

  /** Holds no secret. */
  @Override
  public String toString() {
    return "ZooKeeper at " + url;
  }
}
