package dev.lockstep.committer.internal.publish;

import dev.lockstep.committer.PreCommitCheck;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.committer.internal.timeline.InstantLog;
import dev.lockstep.committer.internal.timeline.OpenInstant;
import dev.lockstep.committer.internal.timeline.WriterStep;
import dev.lockstep.table.LockstepException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Publishes one writer's ingests exactly once, and clears up after its failed attempts. */
public final class IngestCommitter {
  private static final Logger LOG = LoggerFactory.getLogger(IngestCommitter.class);

  private final Publisher publisher;
  private final InstantLog instants;
  private final List<PreCommitCheck> checks;

  /** The writer's highest sequence that an earlier attempt may have left an instant with. */
  private long sweepThrough = Long.MAX_VALUE;

  public IngestCommitter(Publisher publisher, List<PreCommitCheck> checks) {
    this.publisher = publisher;
    this.instants = new InstantLog(publisher.timeline().storage());
    this.checks = checks;
  }

  /**
   * Returns once the ingest is completed, by this call or an earlier one.
   *
   * @throws LockstepException if it cannot be; its files are kept
   * @throws IOException if storage keeps failing; it may be completed, so call again
   */
  public void commit(Ingest ingest) throws IOException {
    requireSameWarehouse(publisher.timeline(), ingest.warehouse());
    WarehouseState state = publisher.publish(new IngestProposal(ingest, checks));
    try {
      instants.forget(ingest.instant());
      if (ingest.writer().sequence() <= sweepThrough) {
        sweep(ingest.writer(), state);
      }
    } catch (IOException | LockstepException e) {
      LOG.warn("Instant {} is completed, but clearing up after it failed.", ingest.instant(), e);
    }
  }

  /** Refuses to carry a job's state over to a warehouse that lacks what the job has written. */
  public static void requireSameWarehouse(Timeline timeline, String id) {
    if (!timeline.marker().id().equals(id)) {
      throw new LockstepException(
          "This job's state belongs to another warehouse than the one now at %s. Point the job at that one, or start it without state to load its tables again."
              .formatted(timeline.storage().location()));
    }
  }

  /** Ends the instants, of this writer or under its name, that can never complete. */
  private void sweep(WriterStep writer, WarehouseState state) throws IOException {
    List<OpenInstant> dead = new ArrayList<>();
    long highest = 0;
    for (OpenInstant open : instants.list()) {
      boolean own = open.writer().id().equals(writer.id());
      boolean namesake =
          !own && writer.name() != null && writer.name().equals(open.writer().name());
      if (own || namesake) {
        // Taking a name also ends the attempts that had asked for it and never committed.
        boolean displaced = namesake && writer.sequence() == 1;
        if (displaced || !Fate.of(open.id(), open.writer(), state).isUndecided()) {
          dead.add(open);
        } else if (own) {
          highest = Math.max(highest, open.writer().sequence());
        }
      }
    }
    new Rollbacks(publisher).end(dead);
    sweepThrough = Math.min(sweepThrough, highest);
  }
}
