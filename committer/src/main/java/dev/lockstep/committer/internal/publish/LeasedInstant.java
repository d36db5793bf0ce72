package dev.lockstep.committer.internal.publish;

import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.timeline.InstantLog;
import dev.lockstep.committer.internal.timeline.OpenInstant;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.storage.Storage;
import java.io.IOException;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An instant that only this process can publish, and its files. It lists each before it is written,
 * so a crash leaves nothing that the end of its lease would not clear up.
 */
public final class LeasedInstant {
  private static final Logger LOG = LoggerFactory.getLogger(LeasedInstant.class);

  private final Timeline timeline;
  private final Storage storage;
  private final InstantLog log;
  private final Duration lease;
  private final Set<OpenInstant.Stage> recorded = EnumSet.noneOf(OpenInstant.Stage.class);
  private OpenInstant instant;

  /** Nothing is written yet. */
  public LeasedInstant(Timeline timeline, OpenInstant instant, Duration lease) {
    this.timeline = timeline;
    this.storage = timeline.storage();
    this.log = new InstantLog(storage);
    this.instant = instant;
    this.lease = lease;
  }

  /** Records the instant as it is, with a fresh lease. */
  public void renew() throws IOException {
    timeline.prepareToWrite();
    instant = instant.leasedFor(lease);
    recorded.add(instant.stage());
    log.record(instant);
  }

  /** Lists files that are about to be written. */
  public void announce(List<TableName> tables, List<String> files) throws IOException {
    instant =
        instant.inflight(tables, Stream.concat(instant.files().stream(), files.stream()).toList());
    renew();
  }

  /** It has completed. */
  public void keep() {
    clearUp(List.of());
  }

  /** It never will, and nobody else could publish it, so no commit is needed to say so. */
  public void discard() {
    clearUp(instant.files());
  }

  private void clearUp(List<String> unwanted) {
    try {
      storage.deleteAll(unwanted);
      for (OpenInstant.Stage stage : recorded) {
        log.forget(instant.id(), stage);
      }
    } catch (IOException e) {
      LOG.warn("Instant {} has ended, and is cleared up once its lease has too.", instant.id(), e);
    }
  }
}
