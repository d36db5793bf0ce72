package dev.lockstep.server.internal.catalog;

import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.committer.internal.timeline.Pins;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.storage.Host;
import java.io.IOException;
import java.time.Duration;

/**
 * Keeps the commits readable that clients of the catalog use. A commit has one pin, which every
 * server renews as it answers for that commit, and which nobody removes before it lapses. So a
 * server keeps no state.
 */
record CommitLeases(Timeline timeline, Duration term, Duration oldest) {
  /** The state at a commit, which stays readable for half a term at least. */
  WarehouseState use(long commit) throws IOException {
    Pins pins = new Pins(timeline.storage());
    String id = "catalog-" + commit;
    long now = Host.current().millis();
    Pins.Pin held = pins.find(id).filter(pin -> !pin.hasLapsed()).orElse(null);
    WarehouseState state = held == null ? retained(commit) : timeline.kept(commit);
    if (now - state.head().time() > oldest.toMillis()) {
      retained(commit);
    }
    if (held == null || held.until() - now < term.toMillis() / 2) {
      Pins.Pin pin = new Pins.Pin(id, commit, now + term.toMillis());
      pins.put(pin);
      if (held == null || held.hasLapsed()) {
        try {
          retained(commit);
        } catch (LockstepException e) {
          pins.remove(pin);
          throw e;
        }
      }
    }
    return state;
  }

  private WarehouseState retained(long commit) throws IOException {
    if (commit < timeline.latest().head().horizon()) {
      throw new LockstepException(
          "Commit %d has expired. Connect again for the newest, or ask for the warehouse lake@latest, which moves on."
              .formatted(commit));
    }
    return timeline.at(commit);
  }
}
