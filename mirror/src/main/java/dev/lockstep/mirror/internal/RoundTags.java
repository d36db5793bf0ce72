package dev.lockstep.mirror.internal;

import dev.lockstep.mirror.internal.iceberg.IcebergTable;
import dev.lockstep.mirror.internal.image.Version;
import dev.lockstep.table.internal.storage.Host;
import dev.lockstep.table.internal.storage.Storage;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/**
 * Gives the Iceberg snapshots that belong together one tag, in every table and at last in the table
 * of versions. That rewrites the metadata of unchanged tables too, so with many tables only some
 * rounds are tagged.
 */
final class RoundTags {
  private static final Duration PAUSE_FOR_A_TABLE = Duration.ofMillis(100);
  private static final int MOST_TRIES = 5;

  private final Storage storage;
  private long tagged = -1;
  private long nextAt = Long.MIN_VALUE;
  private boolean owed;

  RoundTags(Storage storage) {
    this.storage = storage;
  }

  /**
   * The {@code versions} are by folder, and end with that of the table of versions, whose commit
   * the tag names.
   */
  void offer(List<Map.Entry<String, Version>> versions) throws IOException {
    long commit = versions.get(versions.size() - 1).getValue().commit();
    owed = commit != tagged && Host.current().millis() < nextAt;
    if (commit == tagged || owed) {
      return;
    }
    for (Map.Entry<String, Version> version : versions) {
      if (!tag(version.getKey(), version.getValue(), commit)) {
        return;
      }
    }
    tagged = commit;
    nextAt = Host.current().millis() + PAUSE_FOR_A_TABLE.toMillis() * versions.size();
  }

  /** The commit of the last round that has its tag. */
  long last() {
    return tagged;
  }

  /** Says once that the last round has waited for its tag, and is now to get it. */
  boolean fallsDue() {
    boolean due = owed && Host.current().millis() >= nextAt;
    owed &= !due;
    return due;
  }

  private boolean tag(String folder, Version version, long commit) throws IOException {
    for (int tries = 0; tries < MOST_TRIES; tries++) {
      if (new IcebergTable(storage, folder, 0).tag(version, commit)) {
        return true;
      }
    }
    return false;
  }
}
