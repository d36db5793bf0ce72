package dev.lockstep.committer.internal.state;

import dev.lockstep.table.internal.storage.Host;
import dev.lockstep.table.internal.storage.Storage;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Spaces out somebody's looks at a remote warehouse whose tables do not change, since each look
 * costs money. A pause is three times the quiet before it, up to a limit. It ends once anybody in
 * this process sees a change, and somebody looks each minute. For one thread.
 */
public final class Lull {
  private static final int GROWTH = 3;
  private static final Duration LONGEST_UNWATCHED = Duration.ofMinutes(1);

  /**
   * When this process last saw a warehouse, and last saw its tables change, in milliseconds since
   * 1970.
   *
   * @param commit the id of the last one seen, which is no news when a slower timeline comes to it
   */
  private record Sight(long seenAt, long changedAt, String commit) {}

  private static final Map<String, Sight> BY_LOCATION = new ConcurrentHashMap<>();

  private final Storage storage;
  private final long longestMillis;
  private long lookedAt;

  public Lull(Timeline timeline, Duration longest) {
    storage = timeline.storage();
    longestMillis = longest.toMillis();
  }

  /** Takes note of a state that a timeline has come to. */
  static void saw(@Nullable WarehouseState before, WarehouseState state) {
    if (state.storage().isRemote()) {
      long now = Host.current().millis();
      boolean changed =
          before == null
              || (before.head().number() < state.head().number()
                  && !before.tables().equals(state.tables()));
      BY_LOCATION.merge(
          state.storage().location(),
          new Sight(now, now, state.head().id()),
          (last, fresh) ->
              changed && (before == null || !fresh.commit.equals(last.commit))
                  ? fresh
                  : new Sight(now, last.changedAt, fresh.commit));
    }
  }

  /** Whether to look now. It says so the first time, and always on local storage. */
  public boolean allowsLook() {
    long now = Host.current().millis();
    Sight sight = BY_LOCATION.get(storage.location());
    boolean due =
        !storage.isRemote()
            || sight == null
            || Math.abs(now - lookedAt)
                >= Math.min(longestMillis, GROWTH * (lookedAt - sight.changedAt))
            || now - Math.max(lookedAt, sight.seenAt) >= LONGEST_UNWATCHED.toMillis();
    lookedAt = due ? now : lookedAt;
    return due;
  }
}
