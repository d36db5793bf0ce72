package dev.lockstep.committer.internal.state;

import dev.lockstep.table.internal.storage.Host;
import dev.lockstep.table.internal.storage.Storage;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Spaces out somebody's looks at a remote warehouse that gets no commits, since each look costs
 * money. The pause is as long as the quiet before it, up to a limit. For one thread.
 */
public final class Lull {
  /** By location, when this process last made or found a new commit, in milliseconds since 1970. */
  private static final Map<String, Long> STIRRED = new ConcurrentHashMap<>();

  private final Storage storage;
  private final long longestMillis;
  private long lookedAt = Host.current().millis();

  public Lull(Timeline timeline, Duration longest) {
    storage = timeline.storage();
    longestMillis = longest.toMillis();
  }

  /** Tells all lulls of this process that a warehouse has a new commit. */
  static void end(Storage storage) {
    STIRRED.put(storage.location(), Host.current().millis());
  }

  /** Whether to look now. It always says so on local storage. */
  public boolean allowsLook() {
    long now = Host.current().millis();
    long pause =
        Math.min(
            longestMillis, lookedAt - STIRRED.getOrDefault(storage.location(), Long.MAX_VALUE));
    boolean due = !storage.isRemote() || Math.abs(now - lookedAt) >= pause;
    lookedAt = due ? now : lookedAt;
    return due;
  }
}
