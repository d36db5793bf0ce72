package dev.lockstep.compaction.internal.plan;

import dev.lockstep.committer.internal.state.TableEntry;
import dev.lockstep.committer.internal.state.TableState;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.table.internal.config.Options;
import dev.lockstep.table.internal.run.Bucket;
import dev.lockstep.table.internal.storage.Host;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Decides from the timeline which merges to run now, and which to leave for later. For one thread.
 */
public final class Scheduler {
  private static final Duration FIRST_BACKOFF = Duration.ofSeconds(1);
  private static final Duration END_OF_A_BURST = Duration.ofSeconds(15);
  private static final int MOST_DOUBLINGS = 8;

  private static final long SMALL_JOB_BYTES = 2 << 20;
  private static final long MOST_BYTES_IN_A_BATCH = 32 << 20;
  private static final int MOST_JOBS_IN_A_BATCH = 256;

  private record Place(int table, Bucket bucket) {}

  private record Setback(int count, long until) {}

  private final Options options;
  private final Share share;
  private final IngestWatch ingest;
  private final MergePolicy policy;
  private final Map<Place, Setback> setbacks = new HashMap<>();

  /** Tables that needed nothing when they were last looked at, as they were then. */
  private final Map<Integer, TableEntry> quiet = new HashMap<>();

  /** By table, the runs of its fullest bucket when it was last looked at. */
  private final Map<Integer, Integer> fullest = new HashMap<>();

  private boolean outwaitsBursts;

  public Scheduler(Options options, Share share, IngestWatch ingest) {
    this.options = options;
    this.share = share;
    this.ingest = ingest;
    this.policy = new MergePolicy(options);
  }

  /**
   * Puts off a merge that only frees space for as long as new runs would soon call for it again.
   */
  public Scheduler outwaitingBursts() {
    outwaitsBursts = true;
    return this;
  }

  /** A decision for each bucket that wants a merge, the first to run first. */
  public List<Decision> decide(WarehouseState state) throws IOException {
    ingest.follow(state);
    List<BucketRuns> wanting = new ArrayList<>();
    for (TableEntry table : state.tables()) {
      if (share.tables().test(table.id()) && !table.equals(quiet.get(table.id()))) {
        int before = wanting.size();
        List<BucketRuns> allBuckets = bucketsOf(table, state);
        fullest.put(
            table.id(),
            allBuckets.stream().mapToInt(bucketRuns -> bucketRuns.runs().size()).max().orElse(0));
        allBuckets.stream()
            .filter(bucketRuns -> policy.choose(bucketRuns, Set.of(), Long.MAX_VALUE).isPresent())
            .forEach(wanting::add);
        quiet.compute(table.id(), (id, old) -> wanting.size() == before ? table : null);
      }
    }
    Claims claims = wanting.isEmpty() ? Claims.NONE : Claims.read(state);
    List<Decision> decisions = new ArrayList<>();
    for (BucketRuns bucketRuns : wanting) {
      decisions.add(decide(bucketRuns, claims, state));
    }
    return ranked(decisions);
  }

  /**
   * The first of some ranked decisions that is due and, if that is small, the small ones after it.
   * One whose bucket has had a setback goes alone, since it would take the others with it.
   */
  public List<Decision> nextBatch(List<Decision> ranked) {
    List<Decision> batch = new ArrayList<>();
    long bytes = 0;
    for (Decision next : ranked) {
      Job job = next.job();
      bytes += job.bytes();
      boolean joins =
          bytes <= MOST_BYTES_IN_A_BATCH
              && job.bytes() <= SMALL_JOB_BYTES
              && !setbacks.containsKey(new Place(job.table().id(), job.bucket()));
      if (!next.isDue() || batch.size() == MOST_JOBS_IN_A_BATCH || (!joins && !batch.isEmpty())) {
        break;
      }
      batch.add(next);
      if (!joins) {
        break;
      }
    }
    return batch;
  }

  /** The runs of the fullest bucket of its share, as of the last {@link #decide}. */
  public int mostRuns() {
    return fullest.values().stream().max(Integer::compare).orElse(0);
  }

  /** The same for a full compaction, which waits only for claims. */
  public List<Decision> decideFully(WarehouseState state) throws IOException {
    Claims claims = Claims.read(state);
    long base = state.head().number();
    List<Decision> decisions = new ArrayList<>();
    for (TableEntry table : state.tables()) {
      for (BucketRuns bucketRuns :
          share.tables().test(table.id()) ? bucketsOf(table, state) : List.<BucketRuns>of()) {
        policy
            .chooseFully(bucketRuns, claims.runs())
            .map(choice -> new Decision(choice.job(), base, Decision.Verdict.RUN, choice.reason()))
            .or(
                () ->
                    policy
                        .chooseFully(bucketRuns, Set.of())
                        .map(
                            choice ->
                                new Decision(
                                    choice.job(),
                                    base,
                                    Decision.Verdict.WAIT,
                                    claims.describe(bucketRuns))))
            .ifPresent(decisions::add);
      }
    }
    return ranked(decisions);
  }

  /** Leaves a bucket alone for a time, which doubles until a merge of it lands. */
  public void backOff(Job job) {
    Place place = new Place(job.table().id(), job.bucket());
    int count = setbacks.getOrDefault(place, new Setback(0, 0)).count;
    long bound = FIRST_BACKOFF.toMillis() << Math.min(count, MOST_DOUBLINGS);
    setbacks.put(
        place,
        new Setback(
            count + 1,
            Host.current().millis() + bound + Math.floorMod(Host.current().random(), bound)));
  }

  public void landed(Job job) {
    setbacks.remove(new Place(job.table().id(), job.bucket()));
  }

  private Decision decide(BucketRuns bucketRuns, Claims claims, WarehouseState state)
      throws IOException {
    long base = state.head().number();
    MergePolicy.Choice choice =
        policy.choose(bucketRuns, claims.runs(), Long.MAX_VALUE).orElse(null);
    if (choice == null) {
      return new Decision(
          policy.choose(bucketRuns, Set.of(), Long.MAX_VALUE).orElseThrow().job(),
          base,
          Decision.Verdict.WAIT,
          claims.describe(bucketRuns));
    }
    long now = Host.current().millis();
    Setback setback =
        setbacks.getOrDefault(
            new Place(bucketRuns.table().id(), bucketRuns.bucket()), new Setback(0, 0));
    // Even urgency yields to repeated failure, or one damaged file would take all the time there
    // is.
    boolean urgent = bucketRuns.runs().size() >= options.get(MaintenanceOptions.URGENT_RUNS);
    if (setback.until > now && (!urgent || setback.count > 2)) {
      return new Decision(
          choice.job(), base, Decision.Verdict.WAIT, "its last merge was discarded or failed");
    }
    if (urgent) {
      return new Decision(
          choice.job(),
          base,
          Decision.Verdict.URGENT,
          "the bucket has %d runs, which is dangerous".formatted(bucketRuns.runs().size()));
    }
    if (!bucketRuns.hidden() && claims.isAboutToLoseItsRows(state.table(bucketRuns.table().id()))) {
      return new Decision(
          choice.job(),
          base,
          Decision.Verdict.WAIT,
          "the table is about to be truncated or replaced");
    }
    if (outwaitsBursts && policy.canWait(bucketRuns) && isInABurst(bucketRuns, state, now)) {
      return new Decision(
          choice.job(), base, Decision.Verdict.WAIT, "it has few runs, and more are coming");
    }
    long large = options.get(MaintenanceOptions.LARGE_SIZE);
    Optional<String> busy = choice.job().bytes() > large ? whyNoLargeMerge(now) : Optional.empty();
    MergePolicy.Choice allowed =
        busy.isEmpty() ? choice : policy.choose(bucketRuns, claims.runs(), large).orElse(null);
    return allowed == null
        ? new Decision(choice.job(), base, Decision.Verdict.WAIT, busy.orElseThrow())
        : new Decision(allowed.job(), base, Decision.Verdict.RUN, allowed.reason());
  }

  private static boolean isInABurst(BucketRuns bucketRuns, WarehouseState state, long now)
      throws IOException {
    long newest = bucketRuns.runs().get(bucketRuns.runs().size() - 1).commit();
    return state
        .commits()
        .find(newest)
        .filter(commit -> Math.abs(now - commit.time()) < END_OF_A_BURST.toMillis())
        .isPresent();
  }

  private Optional<String> whyNoLargeMerge(long now) {
    if (options
        .find(MaintenanceOptions.WINDOW)
        .filter(window -> !window.contains(Instant.ofEpochMilli(now)))
        .isPresent()) {
      return Optional.of("it is large, and this is outside compaction.window");
    }
    return ingest.isAtPeak(now)
        ? Optional.of("it is large, and ingest is at a peak")
        : Optional.empty();
  }

  private List<BucketRuns> bucketsOf(TableEntry table, WarehouseState state) throws IOException {
    List<BucketRuns> allBuckets = new ArrayList<>();
    for (Map.Entry<String, TableState.Contents> part : table.state().changeable().entrySet()) {
      TableState.Contents contents = part.getValue();
      allBuckets.addAll(
          BucketRuns.of(
              table.layout(contents.schema()),
              !part.getKey().isEmpty(),
              contents.runs().load(state.storage())));
    }
    return allBuckets.stream()
        .filter(bucketRuns -> share.has(table.id(), bucketRuns.bucket()))
        .toList();
  }

  private static List<Decision> ranked(List<Decision> decisions) {
    return decisions.stream()
        .sorted(
            Comparator.comparing(Decision::verdict)
                .thenComparingDouble(decision -> -decision.job().worth()))
        .toList();
  }
}
