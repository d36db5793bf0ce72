package dev.lockstep.compaction.internal.plan;

import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.committer.internal.timeline.Action;
import dev.lockstep.committer.internal.timeline.Commit;
import dev.lockstep.committer.internal.timeline.Completion;
import dev.lockstep.committer.internal.timeline.Operation;
import dev.lockstep.table.internal.parquet.DataFile;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Follows the timeline's ingests: how much they write, and to which tables. */
public final class IngestWatch {
  private static final long MINUTE = Duration.ofMinutes(1).toMillis();
  private static final long MEMORY = Duration.ofMinutes(30).toMillis();
  private static final int COMMITS_READ_AT_START = 300;
  private static final double PEAK_FACTOR = 1.5;

  private final @Nullable String graph;
  private final Set<Integer> tables = ConcurrentHashMap.newKeySet();
  private final NavigableMap<Long, Long> bytesByTime = new TreeMap<>();
  private long seenCommit;

  /** With the id of a job graph, only its writer's tables count as written; without, all do. */
  public IngestWatch(@Nullable String graph) {
    this.graph = graph;
  }

  /** Any thread may ask. */
  public boolean isWritten(int table) {
    return graph == null || tables.contains(table);
  }

  void follow(WarehouseState state) throws IOException {
    if (graph != null) {
      // From the state, since the commits that wrote a table may have expired.
      state.writersOfGraph(graph).forEach(writer -> tables.addAll(writer.tables()));
    }
    long from =
        Math.max(
            Math.max(seenCommit, state.head().horizon() - 1),
            state.head().number() - COMMITS_READ_AT_START);
    for (Commit commit : state.commitsAfter(from)) {
      for (Completion instant : commit.instants()) {
        if (instant.link() != null || instant.action() == Action.TRANSACTION) {
          bytesByTime.merge(
              commit.time(),
              Operation.filesOf(instant.operations()).stream().mapToLong(DataFile::bytes).sum(),
              Long::sum);
        }
      }
    }
    seenCommit = state.head().number();
    bytesByTime.headMap(state.head().time() - MEMORY).clear();
  }

  /** Whether the last minute has brought half as much again as the average one before it. */
  boolean isAtPeak(long now) {
    SortedMap<Long, Long> before = bytesByTime.headMap(now - MINUTE);
    double minutesBefore =
        before.isEmpty() ? 0 : (now - MINUTE - before.firstKey()) / (double) MINUTE;
    return minutesBefore >= 1
        && sum(bytesByTime.tailMap(now - MINUTE)) > PEAK_FACTOR * sum(before) / minutesBefore;
  }

  private static long sum(Map<Long, Long> bytes) {
    return bytes.values().stream().mapToLong(Long::longValue).sum();
  }
}
