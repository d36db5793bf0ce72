package dev.lockstep.mirror.internal;

import dev.lockstep.committer.internal.publish.Publisher;
import dev.lockstep.committer.internal.read.InStep;
import dev.lockstep.committer.internal.read.Pinned;
import dev.lockstep.committer.internal.read.StateSnapshot;
import dev.lockstep.committer.internal.state.TableEntry;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.compaction.internal.merge.Compactor;
import dev.lockstep.compaction.internal.merge.IoBudget;
import dev.lockstep.compaction.internal.plan.Decision;
import dev.lockstep.compaction.internal.plan.Job;
import dev.lockstep.compaction.internal.plan.MaintenanceOptions;
import dev.lockstep.mirror.internal.iceberg.IcebergCatalog;
import dev.lockstep.mirror.internal.image.Image;
import dev.lockstep.mirror.internal.image.TableImages;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.config.Options;
import dev.lockstep.table.internal.parquet.DataFile;
import dev.lockstep.table.internal.storage.Host;
import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Brings a warehouse's mirrors to its latest commit, round by round. For one thread; any number of
 * processes may run one. A round:
 *
 * <ol>
 *   <li>pins the latest commit;
 *   <li>withdraws the mirrors of names that no table has any more;
 *   <li>publishes each table that has changed, in each format;
 *   <li>publishes each format's {@link VersionsTable}, if all its tables got there, and adds the
 *       {@link RoundTags};
 *   <li>rewrites files that a format's readers would misread, for a later round to publish;
 *   <li>updates the Iceberg catalog, whose failure thus holds up nothing else.
 * </ol>
 */
public final class Mirror implements Closeable {
  private static final Duration PIN_TIME = Duration.ofHours(1);
  private static final Duration TRUSTED_FOR = Duration.ofMinutes(10);

  /** After this long of rewriting, the other tables get their next round. */
  private static final Duration REWRITING_TURN = Duration.ofSeconds(10);

  private static final int MOST_ROUNDS_BEHIND_A_WRITER = 3;

  /**
   * What a round did.
   *
   * @param versions how many it added, in all formats
   * @param refusals a sentence for each mirror that cannot show its table
   * @param failures a sentence for each mirror that the next round tries again
   * @param warnings a sentence for each mirror that some reader cannot read
   * @param misread the runs that had to be rewritten first; some may still be left
   */
  public record Report(
      long commit,
      int versions,
      List<String> refusals,
      List<String> failures,
      List<String> warnings,
      List<Job> misread) {}

  private final Publisher publisher;
  private final Timeline timeline;
  private final Options options;
  private final List<FormatMirror> formats;
  private final RoundTags tags;
  private final @Nullable IcebergCatalog catalog;
  private final Map<Integer, TableImages> images = new HashMap<>();
  private long lookedAt = Host.current().millis();
  private @Nullable Report settled;

  public Mirror(Publisher publisher, Options options) {
    if (!MirrorOptions.areOn(options)) {
      throw new LockstepException(
          "Option 'mirror.formats' names no format. Set it to iceberg, delta or iceberg,delta.");
    }
    this.publisher = publisher;
    this.timeline = publisher.timeline();
    this.options = options;
    tags = new RoundTags(timeline.storage());
    formats =
        options.get(MirrorOptions.FORMATS).stream()
            .map(format -> new FormatMirror(format, timeline.storage(), options))
            .toList();
    Map<String, String> properties = options.all(MirrorOptions.ICEBERG_CATALOG);
    catalog = properties.isEmpty() ? null : new IcebergCatalog(timeline.storage(), properties);
  }

  /**
   * Goes round until the mirrors show a commit that is no older than this call. It gives up on a
   * table to which a writer keeps adding files that must be rewritten. That and every failure are
   * reported as refusals.
   */
  public Report catchUp() throws IOException {
    long start = timeline.latest().head().number();
    Report last = round();
    int versions = last.versions;
    while (last.commit < start) {
      last = round();
      versions += last.versions;
    }
    for (int behind = 0; !last.misread.isEmpty() && behind < MOST_ROUNDS_BEHIND_A_WRITER; ) {
      last = round();
      versions += last.versions;
      behind +=
          last.misread.stream().anyMatch(job -> job.inputs().get(0).commit() <= start) ? 0 : 1;
    }
    Stream<String> behind =
        last.misread.stream()
            .map(job -> job.table().name())
            .distinct()
            .map(
                name ->
                    "Table %s is not mirrored: a writer keeps adding files that lack a column with a default, or have a narrower type. Restart it with the table's columns of today."
                        .formatted(name));
    return new Report(
        last.commit,
        versions,
        Stream.of(last.refusals.stream(), last.failures.stream(), behind)
            .flatMap(sentences -> sentences)
            .toList(),
        List.of(),
        last.warnings,
        last.misread);
  }

  public Report round() throws IOException {
    boolean stale = Math.abs(Host.current().millis() - lookedAt) > TRUSTED_FOR.toMillis();
    if (stale) {
      formats.forEach(FormatMirror::forget);
      lookedAt = Host.current().millis();
    }
    for (FormatMirror format : formats) {
      stale |= format.noticeLoss();
    }
    if (stale) {
      settled = null;
      if (catalog != null) {
        catalog.forget();
      }
    }
    while (true) {
      WarehouseState state = timeline.latest();
      if (settled != null && settled.commit == state.head().number() && !tags.fallsDue()) {
        return new Report(
            settled.commit, 0, settled.refusals, List.of(), settled.warnings, List.of());
      }
      // A cleaner of format 1 would not know where the mirrors are.
      timeline.prepareToWrite();
      // The table of versions stays at the last commit with all tables in step, so that comes
      // first.
      WarehouseState inStep = settled == null ? state : InStep.all(timeline, state);
      if (settled != null && settled.commit < inStep.head().number()) {
        state = inStep;
      }
      try (Pinned pin = new Pinned(timeline, state.head().number(), PIN_TIME)) {
        return round(state, pin);
      } catch (LockstepException e) {
        if (timeline.latest().head().horizon() <= state.head().number()) {
          throw e;
        }
      }
    }
  }

  @Override
  public void close() throws IOException {
    if (catalog != null) {
      catalog.close();
    }
  }

  private Report round(WarehouseState state, Pinned pin) throws IOException {
    settled = null;
    int versionsBefore = versions();
    Troubles troubles = new Troubles();
    List<FormatRound> rounds = new ArrayList<>();
    for (FormatMirror format : formats) {
      rounds.add(new FormatRound(format, state, troubles));
    }
    List<Job> misread = new ArrayList<>();
    long renewedAt = Host.current().millis();
    for (TableEntry table : state.tables().stream().filter(each -> !each.isDropped()).toList()) {
      if (Host.current().millis() - renewedAt > PIN_TIME.toMillis() / 4) {
        pin.renew();
        renewedAt = Host.current().millis();
      }
      int failures = troubles.failures.size();
      try {
        misread.addAll(show(state, table, rounds));
      } catch (IOException | RuntimeException e) {
        rounds.forEach(round -> round.giveUp(table, e));
      }
      if (troubles.failures.size() > failures) {
        requireStorage();
      }
    }
    rounds.forEach(FormatRound::publishVersions);
    if (options.get(MirrorOptions.ICEBERG_TAGS)) {
      rounds.forEach(round -> round.tag(tags));
    }
    // A faster process may have vacated a name before this one published there.
    WarehouseState latest = timeline.latest();
    for (FormatRound round : rounds) {
      round.vacate(latest);
    }
    rewrite(misread, state.head().number(), troubles);
    if (catalog != null) {
      for (FormatRound round : rounds) {
        round.update(catalog, state, tags);
      }
    }
    Report report =
        new Report(
            state.head().number(),
            versions() - versionsBefore,
            troubles.refusals,
            troubles.failures.stream().distinct().toList(),
            troubles.warnings,
            misread);
    settled = misread.isEmpty() && report.failures.isEmpty() ? report : null;
    return report;
  }

  private int versions() {
    return formats.stream().mapToInt(FormatMirror::versions).sum();
  }

  /** Ends the round if it is not one table that fails, but all of the storage or this thread. */
  private void requireStorage() throws IOException {
    if (Thread.currentThread().isInterrupted()) {
      throw new InterruptedIOException();
    }
    timeline.latest();
  }

  /** Returns the rewrites that must come first. */
  private List<Job> show(WarehouseState state, TableEntry table, List<FormatRound> rounds)
      throws IOException {
    Image image =
        images.computeIfAbsent(table.id(), id -> new TableImages()).at(state, table).orElse(null);
    if (image == null) {
      rounds.forEach(round -> round.hide(table));
      return List.of();
    }
    Set<String> misread = new HashSet<>();
    rounds.forEach(round -> misread.addAll(round.show(table, image)));
    return misread.isEmpty()
        ? List.of()
        : new StateSnapshot(state)
            .runsOf(table.id()).stream()
                .filter(
                    placed ->
                        placed.run().files().stream()
                            .map(DataFile::path)
                            .anyMatch(misread::contains))
                .map(placed -> Job.rewriting(image.table(), placed))
                .toList();
  }

  /** Takes the jobs of a table that fails off the list. */
  private void rewrite(List<Job> jobs, long base, Troubles troubles) throws IOException {
    Compactor compactor =
        new Compactor(publisher, options, new IoBudget(options.get(MaintenanceOptions.IO_BUDGET)));
    long until = Host.current().millis() + REWRITING_TURN.toMillis();
    for (int next = 0; next < jobs.size() && Host.current().millis() <= until; next++) {
      Job job = jobs.get(next);
      try {
        compactor.run(new Decision(job, base, Decision.Verdict.RUN, "a mirror would misread it"));
      } catch (IOException | RuntimeException e) {
        requireStorage();
        troubles.fail("The mirror of table " + job.table().name(), e);
        jobs.subList(next--, jobs.size()).removeIf(left -> left.table().id() == job.table().id());
      }
    }
  }
}
