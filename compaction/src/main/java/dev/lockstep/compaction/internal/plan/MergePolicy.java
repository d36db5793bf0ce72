package dev.lockstep.compaction.internal.plan;

import dev.lockstep.committer.internal.state.PlacedRun;
import dev.lockstep.committer.internal.timeline.RunId;
import dev.lockstep.table.internal.config.Options;
import dev.lockstep.table.internal.parquet.DataFile;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Which neighbouring runs of a bucket to merge.
 *
 * <p>Once a bucket has enough runs, it takes the stretch whose sizes have the highest entropy. That
 * is how many doublings in size each rewritten byte gains, so it favours many runs of like size,
 * and leaves a large run alone until enough has gathered beside it. Tiers follow by themselves.
 */
final class MergePolicy {
  /** Bounds a merge's memory. */
  private static final int MOST_INPUTS = 64;

  /** A proposed merge, and why. */
  record Choice(Job job, String reason) {}

  private final int triggerRuns;
  private final long smallFileBytes;

  MergePolicy(Options options) {
    triggerRuns =
        Math.min(
            options.get(MaintenanceOptions.TRIGGER_RUNS),
            options.get(MaintenanceOptions.URGENT_RUNS));
    smallFileBytes = MaintenanceOptions.smallFileBytes(options);
  }

  /** The merge that is due among runs that nobody claims, and that rewrites at most so much. */
  Optional<Choice> choose(BucketRuns bucketRuns, Set<RunId> claimed, long mostBytes) {
    List<List<PlacedRun>> stretches = bucketRuns.stretches(claimed);
    Stream<Choice> splits =
        stretches.stream()
            .filter(stretch -> bucketRuns.isCoarse())
            .map(
                stretch ->
                    new Choice(
                        job(bucketRuns, newest(stretch)),
                        "the table has grown to %d buckets"
                            .formatted(bucketRuns.table().schema().buckets())));
    Stream<Choice> sweeps =
        stretches.stream()
            .filter(stretch -> isBloated(bucketRuns, stretch))
            .map(
                stretch ->
                    new Choice(
                        job(bucketRuns, stretch),
                        "its newer runs have outgrown two thirds of the oldest"));
    return Stream.concat(splits, sweeps)
        .filter(choice -> choice.job.bytes() <= mostBytes)
        .findFirst()
        .or(
            () ->
                bucketRuns.runs().stream().filter(placed -> !claimed.contains(placed.id())).count()
                        < triggerRuns
                    ? Optional.empty()
                    : mostEven(bucketRuns, stretches, mostBytes));
  }

  /** Whether a merge that is due could only be for the sake of space. */
  boolean canWait(BucketRuns bucketRuns) {
    return bucketRuns.runs().size() < triggerRuns && !bucketRuns.isCoarse();
  }

  /** The next step towards one run with no tombstones, if any is left. */
  Optional<Choice> chooseFully(BucketRuns bucketRuns, Set<RunId> claimed) {
    return bucketRuns.stretches(claimed).stream()
        .map(stretch -> job(bucketRuns, newest(stretch)))
        .filter(
            job ->
                job.inputs().size() > 1
                    || bucketRuns.isCoarse()
                    || (job.dropsTombstones() && job.inputs().get(0).run().tombstones() > 0))
        .findFirst()
        .map(job -> new Choice(job, "a full compaction was asked for"));
  }

  /** Whether so many rows may be dead that scans and storage pay for it. */
  private boolean isBloated(BucketRuns bucketRuns, List<PlacedRun> stretch) {
    long newer = stretch.stream().skip(1).mapToLong(placed -> placed.run().bytes()).sum();
    return bucketRuns.table().schema().isKeyed()
        && stretch.size() == bucketRuns.runs().size()
        && stretch.size() <= MOST_INPUTS
        && newer >= 4 * smallFileBytes
        && 3 * newer >= 2 * stretch.get(0).run().bytes();
  }

  private Optional<Choice> mostEven(
      BucketRuns bucketRuns, List<List<PlacedRun>> stretches, long mostBytes) {
    List<PlacedRun> best = List.of();
    double highest = 0;
    for (List<PlacedRun> stretch : stretches) {
      long[] sizes =
          stretch.stream()
              .mapToLong(placed -> Math.max(1, rewrittenBytes(bucketRuns, placed)))
              .toArray();
      for (int start = 0; start < sizes.length; start++) {
        double total = 0;
        double weighted = 0;
        for (int end = start;
            end < Math.min(sizes.length, start + MOST_INPUTS) && total + sizes[end] <= mostBytes;
            end++) {
          total += sizes[end];
          weighted += sizes[end] * Math.log((double) sizes[end]);
          double entropy = Math.log(total) - weighted / total;
          if (end > start && entropy > highest) {
            highest = entropy;
            best = stretch.subList(start, end + 1);
          }
        }
      }
    }
    return best.isEmpty()
        ? Optional.empty()
        : Optional.of(
            new Choice(
                job(bucketRuns, best),
                "the bucket has %d runs".formatted(bucketRuns.runs().size())));
  }

  private Job job(BucketRuns bucketRuns, List<PlacedRun> inputs) {
    return new Job(
        bucketRuns.table(),
        List.copyOf(inputs),
        bucketRuns.mayDropTombstones(inputs),
        inputs.stream().mapToLong(placed -> rewrittenBytes(bucketRuns, placed)).sum(),
        true);
  }

  /** A keyless table's large files are always carried over. */
  private long rewrittenBytes(BucketRuns bucketRuns, PlacedRun placed) {
    return placed.run().files().stream()
        .mapToLong(DataFile::bytes)
        .filter(bytes -> bucketRuns.table().schema().isKeyed() || bytes < smallFileBytes)
        .sum();
  }

  private static List<PlacedRun> newest(List<PlacedRun> stretch) {
    return stretch.subList(Math.max(0, stretch.size() - MOST_INPUTS), stretch.size());
  }
}
