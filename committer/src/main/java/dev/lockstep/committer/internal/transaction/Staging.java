package dev.lockstep.committer.internal.transaction;

import dev.lockstep.committer.internal.timeline.Action;
import dev.lockstep.committer.internal.timeline.InstantLog;
import dev.lockstep.committer.internal.timeline.OpenInstant;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.storage.MemoryStorage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A transaction's files. Its instant lists each before it is written, so a crash leaves nothing
 * that the end of its lease would not clear up.
 */
final class Staging {
  private static final Logger LOG = LoggerFactory.getLogger(Staging.class);

  private final Transactor shared;
  private final InstantLog instants;
  private final String instant;
  private final long base;
  private final List<String> files = new ArrayList<>();

  Staging(Transactor shared, String instant, long base) {
    this.shared = shared;
    this.instants = new InstantLog(shared.storage);
    this.instant = instant;
    this.base = base;
  }

  /** Writes out all buffers, and renews the lease. */
  void stage(Collection<TableDraft> tables) throws IOException {
    MemoryStorage memory = new MemoryStorage(null);
    List<String> fresh = new ArrayList<>();
    for (TableDraft table : tables) {
      table
          .drainInto(memory, instant)
          .forEach(run -> run.files().forEach(file -> fresh.add(file.path())));
    }
    if (fresh.isEmpty()) {
      return;
    }
    files.addAll(fresh);
    List<TableName> written =
        tables.stream()
            .filter(table -> table.append().isPresent())
            .map(table -> table.definition().name())
            .toList();
    instants.record(
        OpenInstant.leased(
                instant,
                Action.TRANSACTION,
                shared.label("a transaction"),
                shared.concurrency.lease(),
                base)
            .inflight(written, files));
    for (String path : fresh) {
      shared.storage.upload(path, memory.read(path));
    }
  }

  /** The instant has completed. */
  void keep() {
    clearUp(List.of());
  }

  /** The instant never will, and nobody else could publish it, so no commit is needed to say so. */
  void discard() {
    if (!files.isEmpty()) {
      clearUp(files);
    }
  }

  private void clearUp(List<String> unwanted) {
    try {
      for (String file : unwanted) {
        shared.storage.delete(file);
      }
      instants.forget(instant, OpenInstant.Stage.INFLIGHT);
    } catch (IOException e) {
      LOG.warn("Instant {} has ended, and is cleared up once its lease has too.", instant, e);
    }
  }
}
