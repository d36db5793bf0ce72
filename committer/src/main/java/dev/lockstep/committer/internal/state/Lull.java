package dev.lockstep.committer.internal.state;

import dev.lockstep.table.internal.storage.Host;
import java.time.Duration;

/**
 * Spaces out somebody's looks at a remote warehouse that gets no commits, since each look costs
 * money. The pause is as long as the quiet before it, up to a limit. For one thread.
 */
public final class Lull {
  private final Timeline timeline;
  private final long longestMillis;
  private long lookedAt = Host.current().millis();

  public Lull(Timeline timeline, Duration longest) {
    this.timeline = timeline;
    longestMillis = longest.toMillis();
  }

  /** Whether to look now. It always says so on local storage. */
  public boolean allowsLook() {
    long now = Host.current().millis();
    long pause = Math.min(longestMillis, lookedAt - timeline.stirredAt());
    boolean due = !timeline.storage().isRemote() || Math.abs(now - lookedAt) >= pause;
    lookedAt = due ? now : lookedAt;
    return due;
  }
}
