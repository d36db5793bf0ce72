package dev.lockstep.committer.internal.state;

import static java.util.Objects.requireNonNull;

import dev.lockstep.committer.internal.timeline.Operation;
import dev.lockstep.table.internal.schema.FieldCatalog;
import dev.lockstep.table.internal.schema.Schema;
import dev.lockstep.table.internal.storage.Storage;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One table as of a commit.
 *
 * @param visible what readers see; absent while the table is only reserved or loading
 * @param holds what each writer, by id, has gathered out of sight
 */
public record TableState(
    FieldCatalog catalog, @Nullable Contents visible, Map<String, Hold> holds) {
  static final TableState NONE = new TableState(FieldCatalog.EMPTY, null, Map.of());

  /** Runs, and a schema under which all of them read right. */
  public record Contents(Schema schema, RunList runs) {}

  /** One writer's hidden changes. It has no contents until the writer defines the table. */
  public record Hold(boolean replaces, @Nullable Contents contents) {}

  /** Where a writer's changes go: to its hold if it has one. */
  public @Nullable Contents contentsFor(String writer) {
    Hold hold = holds.get(writer);
    return hold != null ? hold.contents : visible;
  }

  /** What is visible, and what each hold has gathered. */
  public List<Contents> allContents() {
    return Stream.concat(
            Stream.ofNullable(visible),
            holds.values().stream().flatMap(hold -> Stream.ofNullable(hold.contents)))
        .toList();
  }

  /** Applies an operation that was found valid when it was committed. */
  public TableState after(Step step) {
    Operation operation = step.operation();
    String writer = step.writer();
    Contents contents = contentsFor(writer);
    if (operation instanceof Operation.Reserve reserve) {
      return new TableState(catalog.plus(reserve.fields()), visible, holds);
    }
    if (operation instanceof Operation.Define define) {
      return with(
          writer, new Contents(define.schema(), contents == null ? RunList.EMPTY : contents.runs));
    }
    if (operation instanceof Operation.Append append) {
      return with(
          writer,
          new Contents(requireNonNull(contents).schema, contents.runs.plus(place(append, step))));
    }
    if (operation instanceof Operation.Truncate) {
      Contents empty = new Contents(requireNonNull(contents).schema, RunList.EMPTY);
      return holds.containsKey(writer)
          ? withHold(writer, new Hold(true, empty))
          : with(writer, empty);
    }
    if (operation instanceof Operation.Hold hold) {
      return withHold(writer, new Hold(hold.replaces(), null));
    }
    if (operation instanceof Operation.Release release) {
      RunList kept =
          visible == null || requireNonNull(holds.get(writer)).replaces
              ? RunList.EMPTY
              : visible.runs;
      RunList revealed = contents == null ? RunList.EMPTY : contents.runs;
      return withHold(writer, null)
          .with(writer, new Contents(release.schema(), kept.plus(revealed)));
    }
    return withHold(((Operation.Abandon) operation).writer(), null);
  }

  TableState fold(Storage storage, RunList.ManifestWriter manifests) throws IOException {
    Map<String, Hold> folded = new HashMap<>();
    for (Map.Entry<String, Hold> hold : holds.entrySet()) {
      folded.put(
          hold.getKey(),
          new Hold(hold.getValue().replaces, fold(hold.getValue().contents, storage, manifests)));
    }
    return new TableState(catalog, fold(visible, storage, manifests), folded);
  }

  private static @Nullable Contents fold(
      @Nullable Contents contents, Storage storage, RunList.ManifestWriter manifests)
      throws IOException {
    return contents == null
        ? null
        : new Contents(contents.schema, contents.runs.fold(storage, manifests));
  }

  private static List<PlacedRun> place(Operation.Append append, Step step) {
    return IntStream.range(0, append.runs().size())
        .mapToObj(i -> new PlacedRun(step.commit(), step.firstOrdinal() + i, append.runs().get(i)))
        .toList();
  }

  private TableState with(String writer, Contents contents) {
    Hold hold = holds.get(writer);
    return hold != null
        ? withHold(writer, new Hold(hold.replaces, contents))
        : new TableState(catalog, contents, holds);
  }

  private TableState withHold(String writer, @Nullable Hold hold) {
    Map<String, Hold> changed = new HashMap<>(holds);
    changed.compute(writer, (id, old) -> hold);
    return new TableState(catalog, visible, changed);
  }
}
