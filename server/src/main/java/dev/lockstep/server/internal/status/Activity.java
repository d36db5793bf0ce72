package dev.lockstep.server.internal.status;

import dev.lockstep.committer.internal.read.History;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.committer.internal.timeline.Action;
import dev.lockstep.committer.internal.timeline.Commit;
import dev.lockstep.committer.internal.timeline.Completion;
import dev.lockstep.table.internal.storage.Host;
import dev.lockstep.table.internal.storage.RandomIds;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The instants of the last commits, and the undecided ones, by writer. */
record Activity(SortedMap<String, List<Span>> lanes, long head) {
  /**
   * One instant, from its start to its commit.
   *
   * @param commit absent while it is undecided, when it ends now
   */
  record Span(
      Action action,
      @Nullable Long commit,
      long start,
      long end,
      long lostRaces,
      long conflicts,
      long rolledBack) {
    long millis() {
      return end - start;
    }

    boolean bringsRows() {
      return commit != null
          && (action == Action.INGEST || action == Action.LOAD || action == Action.TRANSACTION);
    }

    @Override
    public String toString() {
      return String.format(
          Locale.ROOT,
          "%s, %s, %,d ms",
          action,
          commit == null ? "undecided" : "commit " + commit,
          millis());
    }
  }

  static Activity read(Timeline timeline, int lastCommits) throws IOException {
    SortedMap<String, List<Span>> lanes = new TreeMap<>();
    WarehouseState.Head head = timeline.latest().head();
    for (long number = Math.max(Math.max(1, head.horizon()), head.number() - lastCommits + 1);
        number <= head.number();
        number++) {
      Commit commit = timeline.commits().read(number);
      // Instants that share a commit have lost its races together.
      long lostRaces = commit.lostRaces();
      for (Completion instant : commit.instants()) {
        long start =
            Math.min(commit.time(), RandomIds.timeOf(instant.instant()).orElse(commit.time()));
        laneOf(lanes, instant.author(), instant.action())
            .add(
                new Span(
                    instant.action(),
                    number,
                    start,
                    commit.time(),
                    lostRaces,
                    instant.conflicts(),
                    instant.rolledBack().size()));
        lostRaces = 0;
      }
    }
    long now = Host.current().millis();
    History.read(
        timeline,
        0,
        open ->
            laneOf(lanes, open.writer(), open.action())
                .add(
                    new Span(
                        open.action(),
                        null,
                        Math.min(now, open.time().toEpochMilli()),
                        now,
                        0,
                        0,
                        0)));
    return new Activity(lanes, head.number());
  }

  List<Span> all() {
    return lanes.values().stream().flatMap(List::stream).toList();
  }

  /** Of the instants that brought rows; 0 if there are none. */
  static long latency(List<Span> spans, double share) {
    long[] sorted =
        spans.stream().filter(Span::bringsRows).mapToLong(Span::millis).sorted().toArray();
    return sorted.length == 0 ? 0 : sorted[(int) Math.ceil(share * sorted.length) - 1];
  }

  private static List<Span> laneOf(
      Map<String, List<Span>> lanes, @Nullable String writer, Action action) {
    return lanes.computeIfAbsent(
        writer != null ? writer : "(" + action + ")", name -> new ArrayList<>());
  }
}
