package dev.lockstep.committer.internal.read;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import dev.lockstep.committer.internal.state.PlacedRun;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.timeline.Action;
import dev.lockstep.committer.internal.timeline.Commit;
import dev.lockstep.committer.internal.timeline.CommitLog;
import dev.lockstep.committer.internal.timeline.Operation;
import dev.lockstep.committer.internal.timeline.RunId;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.run.Bucket;
import dev.lockstep.table.internal.run.Run;
import dev.lockstep.table.internal.schema.Schema;
import dev.lockstep.table.internal.schema.TableLayout;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.flink.types.RowKind;

/**
 * What one commit did to the rows of one table, or all its rows as if that commit had added them.
 */
public final class TableStep {
  /**
   * Runs that are compared with each other and with no others.
   *
   * @param name orders the parts of a slice, and is the same whoever plans them
   * @param kinds those of its changes that belong to it
   */
  public record Part(
      String name, Bucket bucket, List<Run> before, List<Run> after, Set<RowKind> kinds) {
    Part(String name, Bucket bucket, List<Run> before, List<Run> after) {
      this(name, bucket, before, after, EnumSet.allOf(RowKind.class));
    }

    /** A key must leave one partition before it enters another, so all deletes come first. */
    private Stream<Part> deletesFirst() {
      EnumSet<RowKind> deletes = EnumSet.of(RowKind.DELETE);
      Part others = new Part("1/" + name, bucket, before, after, EnumSet.complementOf(deletes));
      return before.isEmpty()
          ? Stream.of(others)
          : Stream.of(new Part("0/" + name, bucket, before, after, deletes), others);
    }
  }

  private final Schema view;
  private final List<PlacedRun> before;
  private final List<PlacedRun> after;

  private TableStep(Schema view, List<PlacedRun> before, List<PlacedRun> after) {
    this.view = view;
    this.before = before;
    this.after = after;
  }

  /** All rows of a snapshot. */
  public static TableStep toAllOf(StateSnapshot snapshot, TableLayout view) throws IOException {
    TableStep step = new TableStep(view.schema(), List.of(), snapshot.runsOf(view.id()));
    refuse(view, snapshot.commit(), snapshot.schemaOf(view.id()).flatMap(step::misfit));
    return step;
  }

  /**
   * The changes of a commit. A compaction has none.
   *
   * @throws LockstepException if the commit is gone, or rows of the view cannot tell its changes
   */
  public static TableStep of(Timeline timeline, long commit, TableLayout view) throws IOException {
    List<Operation> operations = operationsOf(timeline, commit, view);
    if (operations.stream().noneMatch(TableStep::mayChangeRows)) {
      return new TableStep(view.schema(), List.of(), List.of());
    }
    StateSnapshot previous = new StateSnapshot(timeline.kept(commit - 1));
    StateSnapshot current = new StateSnapshot(timeline.kept(commit));
    TableStep step =
        new TableStep(view.schema(), previous.runsOf(view.id()), current.runsOf(view.id()));
    refuse(view, commit, step.obstacle(previous.schemaOf(view.id()), current.schemaOf(view.id())));
    return step;
  }

  /** The parts of a slice that have changed, in the order of their names. */
  public List<Part> partsOf(Slice slice) {
    List<PlacedRun> old = slice.select(view, before);
    List<PlacedRun> fresh = slice.select(view, after);
    List<Part> parts = view.isKeyed() ? buckets(slice, old, fresh) : addedRuns(old, fresh);
    return parts.stream()
        .filter(part -> !part.before.equals(part.after))
        .flatMap(part -> view.rowsMove() ? part.deletesFirst() : Stream.of(part))
        .sorted(Comparator.comparing(Part::name))
        .toList();
  }

  private static List<Operation> operationsOf(Timeline timeline, long number, TableLayout view)
      throws IOException {
    try {
      Commit commit = timeline.commits().read(number);
      // A reader that has come as far as a repair may have emitted what that discarded.
      if (commit.wasDiscarded() || commit.instants().get(0).action() == Action.REPAIR) {
        refuse(view, number, Optional.of("the warehouse was repaired there"));
      }
      return commit.visibleOperationsOn(view.id());
    } finally {
      // A trimmed commit's number may have been used a second time.
      if (timeline.isBelowFloor(number)) {
        timeline.latest().requireRetained(number);
      }
    }
  }

  private static void refuse(TableLayout view, long commit, Optional<String> obstacle) {
    if (obstacle.isPresent()) {
      throw new LockstepException(
          "This read of %s cannot go past commit %d: %s. Start the query again without state, at a later commit."
              .formatted(view.name(), commit, obstacle.get()));
    }
  }

  private static boolean mayChangeRows(Operation operation) {
    return !(operation instanceof Operation.Merge
        || operation instanceof Operation.Reserve
        || operation instanceof Operation.Keep
        || operation instanceof Operation.Forget);
  }

  private Optional<String> obstacle(Optional<Schema> previous, Optional<Schema> current) {
    if (current.isEmpty()) {
      return previous.map(dropped -> "it dropped the table");
    }
    if (!view.isKeyed() && !ids(after).containsAll(ids(before))) {
      return Optional.of("it removed rows, and the stream of a keyless table only adds them");
    }
    Optional<String> dropped =
        view.fields().stream()
            .filter(field -> current.get().positionOf(field.id()) < 0)
            .filter(field -> previous.filter(old -> old.positionOf(field.id()) >= 0).isPresent())
            .map(field -> "it dropped the column '%s'".formatted(field.name()))
            .findFirst();
    return dropped
        .or(() -> misfit(current.get()))
        .or(() -> previous.filter(old -> !before.isEmpty()).flatMap(this::misfit));
  }

  /** Why the files of a schema would not read right under the view, if they would not. */
  private Optional<String> misfit(Schema stored) {
    if (!stored.key().equals(view.key())
        || !stored.partition().equals(view.partition())
        || stored.unit() != view.unit()
        || !stored.orderingIds().equals(view.orderingIds())) {
      return Optional.of("the table has another key there");
    }
    return view.fields().stream()
        .flatMap(field -> TableView.misfit(field, stored).stream())
        .findFirst();
  }

  private static List<Part> addedRuns(List<PlacedRun> old, List<PlacedRun> fresh) {
    Set<RunId> known = ids(old);
    return fresh.stream()
        .filter(placed -> !known.contains(placed.id()))
        .map(
            placed ->
                new Part(
                    CommitLog.padded(placed.commit()) + CommitLog.padded(placed.ordinal()),
                    placed.run().bucket(),
                    List.of(),
                    List.of(placed.run())))
        .toList();
  }

  /** Each partition is cut at the finest count that it or the slice has. */
  private static List<Part> buckets(Slice slice, List<PlacedRun> old, List<PlacedRun> fresh) {
    Map<String, List<Run>> before = byPartition(old);
    Map<String, List<Run>> after = byPartition(fresh);
    Map<String, Integer> finest = new HashMap<>();
    Stream.concat(old.stream(), fresh.stream())
        .map(placed -> placed.run().bucket())
        .forEach(
            bucket ->
                finest.merge(
                    bucket.partition(), Math.max(bucket.count(), slice.buckets()), Math::max));
    List<Part> parts = new ArrayList<>();
    finest.forEach(
        (partition, count) -> {
          for (int index = slice.bucket(); index < count; index += slice.buckets()) {
            Bucket bucket = new Bucket(partition, index, count);
            parts.add(
                new Part(partition + "/" + index, bucket, in(bucket, before), in(bucket, after)));
          }
        });
    return parts;
  }

  private static Map<String, List<Run>> byPartition(List<PlacedRun> runs) {
    return runs.stream().map(PlacedRun::run).collect(groupingBy(run -> run.bucket().partition()));
  }

  private static List<Run> in(Bucket bucket, Map<String, List<Run>> partitions) {
    return partitions.getOrDefault(bucket.partition(), List.of()).stream()
        .filter(run -> run.bucket().overlaps(bucket))
        .toList();
  }

  private static Set<RunId> ids(List<PlacedRun> runs) {
    return runs.stream().map(PlacedRun::id).collect(toSet());
  }
}
