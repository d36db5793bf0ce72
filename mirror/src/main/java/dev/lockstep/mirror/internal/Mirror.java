package dev.lockstep.mirror.internal;

import dev.lockstep.committer.internal.publish.Publisher;
import dev.lockstep.committer.internal.read.Pinned;
import dev.lockstep.committer.internal.read.StateSnapshot;
import dev.lockstep.committer.internal.state.TableEntry;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.compaction.internal.MaintenanceOptions;
import dev.lockstep.compaction.internal.merge.Compactor;
import dev.lockstep.compaction.internal.merge.IoBudget;
import dev.lockstep.compaction.internal.plan.Decision;
import dev.lockstep.compaction.internal.plan.Job;
import dev.lockstep.mirror.internal.image.Image;
import dev.lockstep.mirror.internal.image.TableImages;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.config.Options;
import dev.lockstep.table.internal.parquet.DataFile;
import dev.lockstep.table.internal.storage.Host;
import java.io.Closeable;
import java.io.IOException;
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
 *   <li>publishes each table that has changed, in each format;
 *   <li>publishes each format's {@link VersionsTable}, if all its tables got there;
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
   * @param refusals a sentence for each mirror that stays as it was
   * @param misread the runs that had to be rewritten first; some may still be left
   */
  public record Report(long commit, int versions, List<String> refusals, List<Job> misread) {}

  private final Publisher publisher;
  private final Timeline timeline;
  private final Options options;
  private final List<FormatMirror> formats;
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
    formats =
        options.get(MirrorOptions.FORMATS).stream()
            .map(format -> new FormatMirror(format, timeline.storage(), options))
            .toList();
  }

  /**
   * Goes round until the mirrors show a commit that is no older than this call. It gives up on a
   * table to which a writer keeps adding files that must be rewritten, and reports that as refused.
   */
  public Report catchUp() throws IOException {
    Report last = round();
    long start = last.commit;
    int versions = last.versions;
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
        Stream.concat(last.refusals.stream(), behind).toList(),
        last.misread);
  }

  public Report round() throws IOException {
    if (Math.abs(Host.current().millis() - lookedAt) > TRUSTED_FOR.toMillis()) {
      formats.forEach(FormatMirror::forget);
      lookedAt = Host.current().millis();
      settled = null;
    }
    while (true) {
      WarehouseState state = timeline.latest();
      if (settled != null && settled.commit == state.head().number()) {
        return new Report(settled.commit, 0, settled.refusals, List.of());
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
    for (FormatMirror format : formats) {
      format.close();
    }
  }

  private Report round(WarehouseState state, Pinned pin) throws IOException {
    long commit = state.head().number();
    List<FormatMirror.Round> rounds = new ArrayList<>();
    for (FormatMirror format : formats) {
      rounds.add(format.begin(commit));
    }
    List<Job> misread = new ArrayList<>();
    long renewedAt = Host.current().millis();
    for (TableEntry table : state.tables()) {
      if (Host.current().millis() - renewedAt > PIN_TIME.toMillis() / 4) {
        pin.renew();
        renewedAt = Host.current().millis();
      }
      misread.addAll(show(state, table, rounds));
    }
    for (FormatMirror.Round round : rounds) {
      round.publishVersions();
    }
    rewrite(misread, commit);
    for (FormatMirror.Round round : rounds) {
      round.updateCatalog();
    }
    Report report =
        new Report(
            commit,
            rounds.stream().mapToInt(round -> round.versions).sum(),
            rounds.stream().flatMap(round -> round.refusals.stream()).toList(),
            misread);
    settled = misread.isEmpty() ? report : null;
    return report;
  }

  /** Returns the rewrites that must come first. */
  private List<Job> show(WarehouseState state, TableEntry table, List<FormatMirror.Round> rounds)
      throws IOException {
    Image image = images.computeIfAbsent(table.id(), id -> new TableImages()).at(state, table);
    Set<String> misread = new HashSet<>();
    for (FormatMirror.Round round : rounds) {
      misread.addAll(round.show(image, table.state().visible() != null));
    }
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

  private void rewrite(List<Job> jobs, long base) throws IOException {
    Compactor compactor =
        new Compactor(publisher, options, new IoBudget(options.get(MaintenanceOptions.IO_BUDGET)));
    long until = Host.current().millis() + REWRITING_TURN.toMillis();
    for (Job job : jobs) {
      compactor.run(new Decision(job, base, Decision.Verdict.RUN, "a mirror would misread it"));
      if (Host.current().millis() > until) {
        return;
      }
    }
  }
}
