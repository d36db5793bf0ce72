package dev.lockstep.committer.internal.publish;

import static java.util.Objects.requireNonNull;

import dev.lockstep.committer.internal.state.PlacedRun;
import dev.lockstep.committer.internal.state.Step;
import dev.lockstep.committer.internal.state.TableEntry;
import dev.lockstep.committer.internal.state.TableState;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.committer.internal.state.WriterState;
import dev.lockstep.committer.internal.timeline.Action;
import dev.lockstep.committer.internal.timeline.Completion;
import dev.lockstep.committer.internal.timeline.Operation;
import dev.lockstep.committer.internal.timeline.RunId;
import dev.lockstep.committer.internal.timeline.SourceProgress;
import dev.lockstep.committer.internal.timeline.WriterStep;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.run.Run;
import dev.lockstep.table.internal.scan.Partitions;
import dev.lockstep.table.internal.schema.Alteration;
import dev.lockstep.table.internal.schema.Constraints;
import dev.lockstep.table.internal.schema.Schema;
import dev.lockstep.table.internal.schema.SchemaEvolution;
import dev.lockstep.table.internal.schema.TableLayout;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Turns a staged ingest into what its commit records, on top of one state: schemas are merged with
 * the tables', rows are held to their constraints, repeats are left out, and the holds of a writer
 * that it fences are given up.
 */
public final class IngestDraft {
  private final WarehouseState state;
  private final String writer;
  private final Map<Integer, TableState> tables = new HashMap<>();
  private final List<Operation> operations = new ArrayList<>();
  private final StagedRows rows;

  /** The schemas of the defines since the last other operation: those of the next append's runs. */
  private final List<Schema> writtenAs = new ArrayList<>();

  private boolean hidden;
  private boolean visible;

  private IngestDraft(WarehouseState state, String writer, StagedRows rows) {
    this.rows = rows;
    this.state = state;
    this.writer = writer;
  }

  /**
   * The ingest must be its writer's next.
   *
   * @throws LockstepException if a table cannot take the writer's schema or rows
   */
  public static Completion complete(Ingest ingest, WarehouseState state, StagedRows rows)
      throws IOException {
    WriterStep step = ingest.writer();
    IngestDraft draft = new IngestDraft(state, step.id(), rows);
    Optional<String> fenced =
        Optional.ofNullable(step.name())
            .flatMap(state::holderOf)
            .filter(holder -> !holder.equals(step.id()));
    fenced.ifPresent(
        holder ->
            state
                .writer(holder)
                .holds()
                .forEach(table -> draft.operations.add(new Operation.Abandon(table, holder))));
    for (Operation staged : ingest.operations()) {
      draft.add(staged);
    }
    WriterState before = state.writer(step.id());
    SourceProgress progress = ingest.progress();
    return new Completion(
        ingest.instant(),
        draft.action(ingest),
        step.label(),
        new Completion.Link(
            step,
            before.commit(),
            before.holds(),
            ingest.source(),
            ingest.execution(),
            progress == null
                ? null
                : new StatusDraft(state, step.id(), draft.tables, draft.operations)
                    .resolve(progress)),
        draft.operations,
        List.of(),
        null,
        null,
        0);
  }

  /** By id, each table that cannot take a writer's next operations, and why. */
  public static Map<Integer, String> conflicts(
      String writer, List<Operation> staged, WarehouseState state, StagedRows rows)
      throws IOException {
    IngestDraft draft = new IngestDraft(state, writer, rows);
    Map<Integer, String> conflicts = new HashMap<>();
    for (Operation operation : staged) {
      try {
        if (!conflicts.containsKey(operation.table())) {
          draft.add(operation);
        }
      } catch (LockstepException e) {
        conflicts.put(operation.table(), requireNonNull(e.getMessage()));
        draft.writtenAs.clear();
      }
    }
    return conflicts;
  }

  private Action action(Ingest ingest) {
    SourceProgress progress = ingest.progress();
    if (!ingest.reads().isEmpty()) {
      return Action.TRANSACTION;
    }
    if (progress != null && progress.epoch().equals(ingest.instant())) {
      return Action.RESUME;
    }
    if (visible || hidden) {
      return visible ? Action.INGEST : Action.LOAD;
    }
    return progress == null ? Action.INGEST : Action.PROGRESS;
  }

  private void add(Operation staged) throws IOException {
    int id = staged.table();

    TableEntry entry = state.table(id);
    if (!isBookkeeping(staged)
        && !(staged instanceof Operation.Drop || staged instanceof Operation.Preload)) {
      entry.requireLive();
    }
    TableState table = tables.containsKey(id) ? tables.get(id) : entry.state();
    if (staged instanceof Operation.Supersede supersede) {
      writtenAs.clear();
      supersede(supersede, table);
      return;
    }
    Optional<Operation> resolved = resolve(staged, table, entry.name());
    if (staged instanceof Operation.Define define) {
      writtenAs.add(define.schema());
    } else {
      writtenAs.clear();
    }
    if (resolved.isPresent()) {
      record(resolved.get(), table);
    }
    if (staged instanceof Operation.Release) {
      removeSuperseded(id, table);
    }
  }

  private TableState record(Operation operation, TableState before) {
    TableState table = before.after(new Step(state.head().number() + 1, 0, writer, operation));
    operations.add(operation);
    tables.put(operation.table(), table);
    if (!isBookkeeping(operation)) {
      hidden |= table.holds().containsKey(writer);
      visible |= !table.holds().containsKey(writer);
    }
    return table;
  }

  private static boolean isBookkeeping(Operation operation) {
    return operation instanceof Operation.Note || operation instanceof Operation.Abandon;
  }

  /** The ingest has no earlier runs in those partitions, since their ids are not known yet. */
  private void supersede(Operation.Supersede staged, TableState before) throws IOException {
    TableState table = before.holds().containsKey(writer) ? record(staged, before) : before;
    TableState.Contents contents = table.contentsFor(writer);
    if (contents != null && (staged.replaces() || table.holds().containsKey(writer))) {
      remove(staged.table(), contents, staged::covers, table);
    }
  }

  private void removeSuperseded(int id, TableState beforeRelease) throws IOException {
    TableState.Hold hold = beforeRelease.holds().get(writer);
    TableState.Contents shown = beforeRelease.visible();
    if (hold != null && !hold.replaces() && !hold.superseded().isEmpty() && shown != null) {
      remove(id, shown, hold::replaces, requireNonNull(tables.get(id)));
    }
  }

  private void remove(int id, TableState.Contents from, Predicate<Run> chosen, TableState table)
      throws IOException {
    List<RunId> removed =
        from.runs().load(state.storage()).stream()
            .filter(placed -> chosen.test(placed.run()))
            .map(PlacedRun::id)
            .toList();
    if (!removed.isEmpty()) {
      record(new Operation.Remove(id, removed), table);
    }
  }

  private Optional<Operation> resolve(Operation staged, TableState table, TableName name)
      throws IOException {
    TableState.Hold hold = table.holds().get(writer);
    TableState.Contents contents = table.contentsFor(writer);
    if (staged instanceof Operation.Define define) {
      Schema merged = merge(name, table, contents, constrained(table, define.schema()));
      if (hold != null && !hold.replaces()) {
        // Fails now what would else fail only at the release, after the whole load.
        rows.requireDefaults(name, join(name, table, hold, merged), merged);
      }
      return contents != null && merged.equals(contents.schema())
          ? Optional.empty()
          : Optional.of(new Operation.Define(define.table(), merged));
    }
    if (staged instanceof Operation.Append append) {
      TableState.Contents target = requireNonNull(contents);
      if (state.writer(writer).resumable() == null) {
        Constraints.requireFixedPartitions(name, target.schema());
      }
      rows.check(layoutOf(append, target.schema()), writtenAs, append.runs(), () -> runsOf(target));
    }
    if (staged instanceof Operation.Preload copied) {
      if (hold == null || hold.truncated() || contents == null) {
        return Optional.empty();
      }
      List<Schema> copiedAs = List.of(requireNonNull(copied.writtenAs()));
      rows.check(layoutOf(copied, contents.schema()), copiedAs, copied.runs(), List::of);
      return Optional.of(new Operation.Preload(copied.table(), null, copied.runs()));
    }
    if (staged instanceof Operation.Drop && table.visible() == null) {
      return Optional.empty();
    }
    if (staged instanceof Operation.Alter alter) {
      Schema current = requireNonNull(contents).schema();
      Alteration known = within(name, table, current, alter.alteration());
      return Optional.of(
          new Operation.Alter(
              alter.table(),
              new Alteration(known.applyTo(name, current), known.dropped(), known.renamed())));
    }
    if (staged instanceof Operation.Overwrite overwrite) {
      TableLayout layout = state.table(overwrite.table()).layout(requireNonNull(contents).schema());
      Predicate<String> chosen = Set.copyOf(overwrite.partitions())::contains;
      if (!overwrite.matching().isEmpty()) {
        chosen = chosen.or(Partitions.matching(layout, overwrite.matching()));
      }
      List<RunId> removed = contents.runsIn(state.storage(), chosen);
      return Optional.of(new Operation.Remove(overwrite.table(), removed));
    }
    if (staged instanceof Operation.Hold asked) {
      return hold == null || asked.replaces() ? Optional.of(staged) : Optional.empty();
    }
    if (staged instanceof Operation.Abandon) {
      return hold == null
          ? Optional.empty()
          : Optional.of(new Operation.Abandon(staged.table(), writer));
    }
    if (staged instanceof Operation.Release release) {
      return hold == null ? Optional.empty() : Optional.of(release(release, table, hold, name));
    }
    return Optional.of(staged);
  }

  /** The table's constraints may have changed while the hold gathered its rows. */
  private Operation release(
      Operation.Release staged, TableState table, TableState.Hold hold, TableName name)
      throws IOException {
    TableState.Contents held = hold.contents();
    TableState.Contents shown = table.visible();
    Schema gathered = held == null ? requireNonNull(staged.schema()) : held.schema();
    if (shown == null) {
      return new Operation.Release(staged.table(), gathered);
    }
    Schema released =
        hold.replaces()
            ? Constraints.carryOver(shown.schema(), gathered)
            : join(name, table, hold, gathered);
    if (held != null) {
      rows.check(
          layoutOf(staged, released),
          List.of(gathered),
          runsOf(held),
          () ->
              runsOf(shown).stream()
                  .filter(run -> hold.replaces() || !hold.replaces(run))
                  .toList());
    }
    return new Operation.Release(staged.table(), released);
  }

  private TableLayout layoutOf(Operation operation, Schema schema) {
    return state.table(operation.table()).layout(schema);
  }

  private List<Run> runsOf(TableState.Contents contents) throws IOException {
    return contents.runs().load(state.storage()).stream().map(PlacedRun::run).toList();
  }

  /** Only DDL lifts a constraint, so a writer's schema takes on those that readers see. */
  private static Schema constrained(TableState table, Schema written) {
    TableState.Contents shown = table.visible();
    return shown == null ? written : Constraints.impose(shown.schema(), written);
  }

  /** The table's schema once a hold has joined it. */
  private Schema join(TableName name, TableState table, TableState.Hold hold, Schema gathered) {
    TableState.Contents visible = table.visible();
    // A hold of format 1 shows an alteration only by what it has dropped or renamed.
    if (visible == null
        || (!hold.altered() && hold.dropped().isEmpty() && hold.renamed().isEmpty())) {
      return merge(name, table, visible, constrained(table, gathered));
    }
    return within(
            name, table, visible.schema(), new Alteration(gathered, hold.dropped(), hold.renamed()))
        .applyTo(name, visible.schema());
  }

  /** An alteration that lifts no constraint, without the columns that somebody else has dropped. */
  private Alteration within(TableName name, TableState table, Schema current, Alteration asked) {
    if (state.writer(writer).resumable() != null) {
      SchemaEvolution.requireInitials(name, current, asked.schema());
    }
    Schema known = withoutDropped(constrained(table, asked.schema()), table, current);
    return new Alteration(
        known,
        asked.dropped(),
        asked.renamed().stream().filter(id -> known.positionOf(id) >= 0).toList());
  }

  private static Schema merge(
      TableName name, TableState table, TableState.@Nullable Contents into, Schema written) {
    return into == null
        ? written
        : SchemaEvolution.merge(name, into.schema(), withoutDropped(written, table, into.schema()));
  }

  /** A writer's rows still land after somebody has dropped one of their columns. */
  private static Schema withoutDropped(Schema written, TableState table, Schema current) {
    return written.withFields(
        written.fields().stream()
            .filter(
                field ->
                    current.positionOf(field.id()) >= 0
                        || written.restsOn(field)
                        || !table.catalog().dropped().contains(field.id()))
            .toList());
  }
}
