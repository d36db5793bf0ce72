package dev.lockstep.committer.internal.state;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import dev.lockstep.committer.internal.timeline.Moment;
import dev.lockstep.committer.internal.timeline.Operation;
import dev.lockstep.committer.internal.timeline.RunId;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.run.Run;
import dev.lockstep.table.internal.schema.Alteration;
import dev.lockstep.table.internal.schema.Field;
import dev.lockstep.table.internal.schema.FieldCatalog;
import dev.lockstep.table.internal.schema.Schema;
import dev.lockstep.table.internal.storage.Storage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.util.function.FunctionWithException;
import org.jspecify.annotations.Nullable;

/**
 * One table as of a commit.
 *
 * @param visible what readers see; absent while the table is only reserved or loading
 * @param holds what each writer, by id, has gathered out of sight
 * @param tags what each tag, by name, keeps
 * @param since the commit that gave the table its name, schema and rows; absent in format 1
 * @param notes by the id of each writer that resumes from the lake
 */
public record TableState(
    FieldCatalog catalog,
    @Nullable Contents visible,
    Map<String, Hold> holds,
    Map<String, Kept> tags,
    @Nullable Moment since,
    @JsonSetter(nulls = Nulls.AS_EMPTY) Map<String, Operation.Note> notes) {
  static final TableState NONE =
      new TableState(FieldCatalog.EMPTY, null, Map.of(), Map.of(), null, Map.of());

  /** The table as it was at a tag's commit. */
  public record Kept(Operation.Tag tag, TableName name, Contents contents) {}

  /** Runs, and a schema under which all of them read right. */
  public record Contents(Schema schema, RunList runs) {
    public List<RunId> runsIn(Storage storage, Predicate<String> partitions) throws IOException {
      return runs.load(storage).stream()
          .filter(placed -> partitions.test(placed.run().bucket().partition()))
          .map(PlacedRun::id)
          .toList();
    }
  }

  /**
   * One writer's hidden changes. It has no contents until the writer defines the table.
   *
   * @param altered whether the writer has altered the columns meanwhile, which sets their order
   * @param dropped the ids of the fields that it has dropped
   * @param renamed those that it has renamed
   * @param truncated whether the writer has truncated it, which outdates all copied rows
   * @param superseded see {@link Operation.Supersede}
   */
  public record Hold(
      boolean replaces,
      @Nullable Contents contents,
      boolean altered,
      List<Integer> dropped,
      List<Integer> renamed,
      boolean truncated,
      @JsonSetter(nulls = Nulls.AS_EMPTY) SortedSet<String> superseded) {
    Hold(boolean replaces, @Nullable Contents contents) {
      this(replaces, contents, false, List.of(), List.of(), false, new TreeSet<>());
    }

    /** Whether its release takes a visible run away. */
    public boolean replaces(Run run) {
      String partition = run.bucket().partition();
      SortedSet<String> before = superseded.headSet(partition + "g");
      return replaces || (!before.isEmpty() && partition.startsWith(before.last()));
    }

    Hold after(Operation.Supersede supersede) {
      SortedSet<String> next = new TreeSet<>(superseded);
      next.remove(supersede.prefix());
      if (supersede.replaces()) {
        next.add(supersede.prefix());
      }
      return new Hold(replaces, contents, altered, dropped, renamed, truncated, next);
    }

    Hold after(Alteration alteration) {
      return new Hold(
          replaces,
          contents,
          true,
          Stream.concat(dropped.stream(), alteration.dropped().stream()).toList(),
          Stream.concat(renamed.stream(), alteration.renamed().stream()).toList(),
          truncated,
          superseded);
    }
  }

  /** The catalog as a new writer's columns pick from it: the visible names come first. */
  public FieldCatalog names() {
    return visible == null ? catalog : catalog.preferring(visible.schema.fields());
  }

  /** Where a writer's changes go: to its hold if it has one. */
  public @Nullable Contents contentsFor(String writer) {
    Hold hold = holds.get(writer);
    return hold != null ? hold.contents : visible;
  }

  /**
   * The runs that a writer would show if it released its hold, of those contents whose schema it
   * can read.
   */
  public List<Run> runsFor(String writer, Storage storage, Predicate<Schema> readable)
      throws IOException {
    Hold hold = holds.get(writer);
    List<Run> runs = new ArrayList<>();
    if (visible != null && (hold == null || !hold.replaces) && readable.test(visible.schema)) {
      visible.runs.load(storage).stream()
          .map(PlacedRun::run)
          .filter(run -> hold == null || !hold.replaces(run))
          .forEach(runs::add);
    }
    if (hold != null && hold.contents != null && readable.test(hold.contents.schema)) {
      hold.contents.runs.load(storage).forEach(placed -> runs.add(placed.run()));
    }
    return runs;
  }

  /** What each writer's hold has gathered and, under the empty string, what is visible. */
  public SortedMap<String, Contents> changeable() {
    SortedMap<String, Contents> parts = new TreeMap<>();
    Stream.concat(Stream.of(""), holds.keySet().stream())
        .forEach(writer -> parts.compute(writer, (key, absent) -> contentsFor(writer)));
    return parts;
  }

  /** Everything that has files: what is visible, on hold or tagged. */
  public List<Contents> allContents() {
    return Stream.concat(
            changeable().values().stream(),
            new TreeMap<>(tags).values().stream().map(Kept::contents))
        .toList();
  }

  /** Applies an operation that was found valid when it was committed. */
  @SuppressWarnings("ReferenceEquality") // Contents that an operation leaves alone are not copied.
  public TableState after(Step step) {
    TableState next = applying(step);
    boolean shows =
        step.operation() instanceof Operation.Rename
            || (next.visible != visible && !(step.operation() instanceof Operation.Merge));
    return shows
        ? new TableState(
            next.catalog,
            next.visible,
            next.holds,
            next.tags,
            new Moment(step.commit(), step.time()),
            next.notes)
        : next;
  }

  private TableState applying(Step step) {
    Operation operation = step.operation();
    String writer = operation instanceof Operation.Merge merge ? merge.hold() : step.writer();
    Contents contents = contentsFor(writer);
    if (operation instanceof Operation.Reserve reserve) {
      return new TableState(catalog.plus(reserve.fields()), visible, holds, tags, since, notes);
    }
    if (operation instanceof Operation.Define define) {
      return with(
          writer, new Contents(define.schema(), contents == null ? RunList.EMPTY : contents.runs));
    }
    if (operation instanceof Operation.Alter alter) {
      Hold hold = holds.get(writer);
      return new TableState(alter.alteration().applyTo(catalog), visible, holds, tags, since, notes)
          .withHold(writer, hold == null ? null : hold.after(alter.alteration()))
          .with(writer, new Contents(alter.alteration().schema(), requireNonNull(contents).runs));
    }
    if (operation instanceof Operation.Rename) {
      return this;
    }
    if (operation instanceof Operation.Drop) {
      // A hold is its writer's, which goes on with it if the table is restored.
      return new TableState(catalog, null, holds, tags, since, notes);
    }
    if (operation instanceof Operation.Remove remove) {
      return with(
          writer,
          new Contents(
              requireNonNull(contents).schema,
              contents.runs.replacing(remove.removed(), List.of())));
    }
    if (operation instanceof Operation.Append) {
      return with(
          writer, new Contents(requireNonNull(contents).schema, contents.runs.plus(place(step))));
    }
    if (operation instanceof Operation.Preload) {
      return with(
          writer,
          new Contents(
              requireNonNull(contents).schema,
              RunList.EMPTY.plus(place(step)).plus(contents.runs)));
    }
    if (operation instanceof Operation.Note note) {
      Map<String, Operation.Note> changed = new HashMap<>(notes);
      changed.compute(writer, (id, old) -> note.state() == null ? null : note);
      return new TableState(catalog, visible, holds, tags, since, changed);
    }
    if (operation instanceof Operation.Merge merge) {
      return with(
          writer,
          new Contents(
              requireNonNull(contents).schema,
              contents.runs.replacing(merge.inputs(), place(step))));
    }
    if (operation instanceof Operation.Keep keep) {
      return withTag(
          keep.tag().name(),
          new Kept(
              keep.tag(),
              keep.name(),
              new Contents(keep.schema(), RunList.EMPTY.plus(place(step)))));
    }
    if (operation instanceof Operation.Forget forget) {
      return withTag(forget.tag(), null);
    }
    if (operation instanceof Operation.Truncate) {
      Contents empty = new Contents(requireNonNull(contents).schema, RunList.EMPTY);
      return holds.containsKey(writer)
          ? withHold(
              writer, new Hold(true, empty, false, List.of(), List.of(), true, new TreeSet<>()))
          : with(writer, empty);
    }
    if (operation instanceof Operation.Hold hold) {
      return discardHold(writer).withHold(writer, new Hold(hold.replaces(), null));
    }
    if (operation instanceof Operation.Supersede supersede) {
      return withHold(writer, requireNonNull(holds.get(writer)).after(supersede));
    }
    if (operation instanceof Operation.Release release) {
      RunList kept =
          visible == null || requireNonNull(holds.get(writer)).replaces
              ? RunList.EMPTY
              : visible.runs;
      RunList revealed = contents == null ? RunList.EMPTY : contents.runs;
      return withHold(writer, null)
          .with(writer, new Contents(requireNonNull(release.schema()), kept.plus(revealed)));
    }
    return discardHold(((Operation.Abandon) operation).writer());
  }

  /**
   * The columns that the hold has dropped, and that readers still see, are not dropped after all.
   */
  private TableState discardHold(String writer) {
    TableState left = withHold(writer, null);
    if (visible == null) {
      return left;
    }
    List<Integer> staying =
        visible.schema.fields().stream()
            .map(Field::id)
            .filter(id -> left.holds.values().stream().noneMatch(hold -> hold.dropped.contains(id)))
            .toList();
    return new TableState(catalog.restoring(staying), visible, left.holds, tags, since, notes);
  }

  /**
   * The same, with each of its lists of runs in another form. They go in the order of {@link
   * #allContents}.
   */
  TableState mapRuns(FunctionWithException<RunList, RunList, IOException> form) throws IOException {
    TableState mapped = this;
    for (Map.Entry<String, Contents> part : changeable().entrySet()) {
      Contents contents = part.getValue();
      mapped = mapped.with(part.getKey(), new Contents(contents.schema, form.apply(contents.runs)));
    }
    for (Kept kept : new TreeMap<>(tags).values()) {
      Contents contents = new Contents(kept.contents.schema, form.apply(kept.contents.runs));
      mapped = mapped.withTag(kept.tag.name(), new Kept(kept.tag, kept.name, contents));
    }
    return mapped;
  }

  private static List<PlacedRun> place(Step step) {
    List<Run> runs = step.operation().runs();
    return IntStream.range(0, runs.size())
        .mapToObj(i -> new PlacedRun(step.commit(), step.firstOrdinal() + i, runs.get(i)))
        .toList();
  }

  private TableState withTag(String name, @Nullable Kept kept) {
    Map<String, Kept> changed = new HashMap<>(tags);
    changed.compute(name, (key, old) -> kept);
    return new TableState(catalog, visible, holds, changed, since, notes);
  }

  private TableState with(String writer, Contents contents) {
    Hold hold = holds.get(writer);
    return hold != null
        ? withHold(
            writer,
            new Hold(
                hold.replaces,
                contents,
                hold.altered,
                hold.dropped,
                hold.renamed,
                hold.truncated,
                hold.superseded))
        : new TableState(catalog, contents, holds, tags, since, notes);
  }

  private TableState withHold(String writer, @Nullable Hold hold) {
    Map<String, Hold> changed = new HashMap<>(holds);
    changed.compute(writer, (id, old) -> hold);
    return new TableState(catalog, visible, changed, tags, since, notes);
  }
}
