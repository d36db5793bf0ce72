package dev.lockstep.compaction.internal.merge;

import dev.lockstep.committer.internal.concurrency.ConcurrencyOptions;
import dev.lockstep.committer.internal.concurrency.ConflictRules;
import dev.lockstep.committer.internal.publish.LeasedInstant;
import dev.lockstep.committer.internal.publish.Publisher;
import dev.lockstep.committer.internal.state.PlacedRun;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.committer.internal.timeline.Action;
import dev.lockstep.committer.internal.timeline.Commit;
import dev.lockstep.committer.internal.timeline.Completion;
import dev.lockstep.committer.internal.timeline.OpenInstant;
import dev.lockstep.committer.internal.timeline.Operation;
import dev.lockstep.compaction.internal.plan.Decision;
import dev.lockstep.compaction.internal.plan.Job;
import dev.lockstep.compaction.internal.plan.MaintenanceOptions;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.config.Count;
import dev.lockstep.table.internal.config.Options;
import dev.lockstep.table.internal.parquet.DataFile;
import dev.lockstep.table.internal.run.Bucket;
import dev.lockstep.table.internal.run.Run;
import dev.lockstep.table.internal.run.RunWriter;
import dev.lockstep.table.internal.scan.RunMerger;
import dev.lockstep.table.internal.storage.ForwardingStorage;
import dev.lockstep.table.internal.storage.Host;
import dev.lockstep.table.internal.storage.MemoryStorage;
import dev.lockstep.table.internal.storage.Overlap;
import dev.lockstep.table.internal.storage.RandomIds;
import dev.lockstep.table.internal.storage.Storage;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.IntStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs merges as instants. It takes no lock, and yields to whatever has removed its inputs. */
public final class Compactor {
  private static final Logger LOG = LoggerFactory.getLogger(Compactor.class);

  private final Publisher publisher;
  private final Timeline timeline;
  private final Options options;
  private final IoBudget budget;

  public Compactor(Publisher publisher, Options options, IoBudget budget) {
    this.publisher = publisher;
    this.timeline = publisher.timeline();
    this.options = options;
    this.budget = budget;
  }

  /** Returns how many bytes it wrote, or nothing if the merge was discarded. */
  public OptionalLong run(Decision decision) throws IOException {
    return run(List.of(decision));
  }

  /**
   * The same for merges of one plan, which land or are discarded together. Several must fit the
   * heap.
   */
  public OptionalLong run(List<Decision> decisions) throws IOException {
    return new Attempt(decisions).run();
  }

  /** For the log, where a batch must not take a page. */
  public static String describe(List<Job> jobs) {
    return jobs.get(0)
        + (jobs.size() == 1 ? "" : " and " + Count.of(jobs.size() - 1L, "more bucket"));
  }

  private static final class Discarded extends LockstepException {
    private static final long serialVersionUID = 1L;

    Discarded(String reason) {
      super(reason);
    }
  }

  private final class Attempt {
    private final List<Job> jobs;
    private final boolean urgent;
    private final String id = RandomIds.nextTimed();
    private final Duration lease = options.get(MaintenanceOptions.LEASE);
    private final LeasedInstant instant;
    private long renewedAt = Host.current().millis();
    private long validThrough;

    /** Once it has been offered, it may have landed unless a retained commit shows otherwise. */
    private boolean inDoubt;

    Attempt(List<Decision> decisions) {
      Decision decision = decisions.get(0);
      jobs = decisions.stream().map(Decision::job).toList();
      urgent = decision.verdict() == Decision.Verdict.URGENT;
      validThrough = decision.base();
      String label = options.find(ConcurrencyOptions.WRITER_NAME).orElse("a compactor");
      instant =
          new LeasedInstant(
              timeline,
              OpenInstant.leased(id, Action.COMPACTION, label, decision.base())
                  .claiming(
                      new OpenInstant.Claim(
                          jobs.stream().flatMap(job -> job.inputIds().stream()).toList(),
                          List.of())),
              lease);
    }

    OptionalLong run() throws IOException {
      try {
        instant.renew();
        List<List<Run>> outputs = mergeOrExplain();
        publisher.publish(state -> propose(state, outputs));
        instant.keep();
        long written =
            outputs.stream()
                .flatMap(List::stream)
                .flatMap(run -> run.files().stream())
                .filter(file -> file.path().contains(id))
                .mapToLong(DataFile::bytes)
                .sum();
        LOG.info("Compacted {}, writing {} bytes.", describe(jobs), written);
        return OptionalLong.of(written);
      } catch (Discarded e) {
        LOG.info("The compaction of {} is discarded: {}", describe(jobs), e.getMessage());
        // Any commit that it was offered for has been looked at, unless that has expired.
        inDoubt &= hasExpiredIn(timeline.latest());
        giveUp();
        return OptionalLong.empty();
      } catch (IOException | RuntimeException e) {
        giveUp();
        throw e;
      }
    }

    private void giveUp() {
      if (inDoubt) {
        return;
      }
      // Storage does nothing for an interrupted thread, and the claim would outlast the job.
      boolean interrupted = Thread.interrupted();
      instant.discard();
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }

    /** An input that is missing may simply have been replaced and cleaned. */
    private List<List<Run>> mergeOrExplain() throws IOException {
      try {
        return jobs.size() == 1 ? List.of(stream(jobs.get(0))) : mergeTogether();
      } catch (LockstepException e) {
        validate(timeline.latest());
        throw e;
      }
    }

    private List<Run> stream(Job job) throws IOException {
      Storage storage =
          new ForwardingStorage(IoBudget.metered(timeline.storage(), this::moved)) {
            @Override
            public OutputStream create(String path) throws IOException {
              instant.announce(List.of(job.table().name()), List.of(path));
              return super.create(path);
            }
          };
      return merge(job, storage);
    }

    /**
     * Small merges mostly wait for storage, so they overlap. Their files stay in memory until one
     * record can list them all.
     */
    private List<List<Run>> mergeTogether() throws IOException {
      Storage real = timeline.storage();
      Storage memory = new MemoryStorage(null);
      Storage storage =
          new ForwardingStorage(real) {
            @Override
            public OutputStream create(String path) throws IOException {
              return memory.create(path);
            }
          };
      Map<Integer, List<Run>> outputs = new ConcurrentSkipListMap<>();
      Overlap calls = new Overlap(real);
      for (int i = 0; i < jobs.size(); i++) {
        int place = i;
        calls.start(() -> outputs.put(place, merge(jobs.get(place), storage)));
        moved(2 * jobs.get(i).bytes());
      }
      calls.await();
      List<String> written =
          outputs.values().stream()
              .flatMap(List::stream)
              .flatMap(run -> run.files().stream())
              .map(DataFile::path)
              .filter(path -> path.contains(id))
              .toList();
      instant.announce(jobs.stream().map(job -> job.table().name()).distinct().toList(), written);
      for (String path : written) {
        calls.start(
            () -> {
              try (OutputStream out = real.create(path)) {
                out.write(memory.read(path));
              }
            });
      }
      calls.await();
      return List.copyOf(outputs.values());
    }

    private List<Run> merge(Job job, Storage storage) throws IOException {
      RunMerger merger =
          new RunMerger(
              storage,
              job.table(),
              new RunWriter(storage, id, options.get(MaintenanceOptions.TARGET_FILE_SIZE)),
              job.carriesFiles() ? MaintenanceOptions.smallFileBytes(options) : Long.MAX_VALUE);
      List<Run> outputs = new ArrayList<>();
      for (Bucket target : job.targets()) {
        merger
            .merge(
                job.inputs().stream().map(PlacedRun::run).toList(), target, job.dropsTombstones())
            .ifPresent(outputs::add);
      }
      return outputs;
    }

    /** Keeps to the budget, and now and then renews the lease and looks whether to go on. */
    private void moved(long bytes) throws IOException {
      if (!urgent) {
        budget.spend(bytes);
      }
      if (Host.current().millis() - renewedAt > lease.toMillis() / 8) {
        validate(timeline.latest());
        instant.renew();
        renewedAt = Host.current().millis();
      }
    }

    private List<Completion> propose(WarehouseState state, List<List<Run>> outputs)
        throws IOException {
      List<String> holds = validate(state);
      inDoubt = true;
      return List.of(
          Completion.of(
              id,
              Action.COMPACTION,
              options.find(ConcurrencyOptions.WRITER_NAME).orElse(null),
              IntStream.range(0, jobs.size())
                  .<Operation>mapToObj(
                      i ->
                          new Operation.Merge(
                              jobs.get(i).table().id(),
                              holds.get(i),
                              jobs.get(i).inputIds(),
                              outputs.get(i)))
                  .toList()));
    }

    /** Returns whose hold has each job's inputs now, or the empty string if they are visible. */
    private List<String> validate(WarehouseState state) throws IOException {
      if (hasExpiredIn(state)) {
        throw new Discarded("the commit that it was planned on has expired.");
      }
      for (Commit commit : state.commitsAfter(validThrough)) {
        if (commit.instants().stream().anyMatch(landed -> landed.rollsBack(id))) {
          throw new Discarded("it was rolled back.");
        }
      }
      List<String> holds = new ArrayList<>();
      for (Job job : jobs) {
        holds.add(
            ConflictRules.placeOfInputs(state, job.table().id(), job.inputIds())
                .orElseThrow(() -> new Discarded("another commit has removed its runs.")));
      }
      validThrough = state.head().number();
      return holds;
    }

    private boolean hasExpiredIn(WarehouseState state) {
      return validThrough + 1 < state.head().horizon();
    }
  }
}
