package dev.lockstep.sink.internal;

import static java.util.Objects.requireNonNull;

import dev.lockstep.committer.internal.publish.Binding;
import dev.lockstep.committer.internal.publish.Publisher;
import dev.lockstep.committer.internal.publish.Reservations;
import dev.lockstep.committer.internal.publish.Takeovers;
import dev.lockstep.committer.internal.read.StateSnapshot;
import dev.lockstep.committer.internal.read.VisibleTable;
import dev.lockstep.committer.internal.state.SourceState;
import dev.lockstep.committer.internal.state.TableState;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.committer.internal.timeline.Operation;
import dev.lockstep.sink.internal.wire.Detail;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.config.TableOptions;
import dev.lockstep.table.internal.schema.Alteration;
import dev.lockstep.table.internal.schema.ColumnTypes;
import dev.lockstep.table.internal.schema.Field;
import dev.lockstep.table.internal.schema.Schema;
import dev.lockstep.table.internal.schema.TableLayout;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Which lake tables and fields a router means by its definitions. It finds them by name, until it
 * has altered a table itself or, for a source that resumes from the lake, has begun to load it.
 */
final class Bindings {
  private final SinkSettings settings;
  private final Timeline timeline;
  private final Reservations reservations;
  private final Lanes lanes;
  private final Map<TableName, Binding> bound = new HashMap<>();
  private final Map<TableName, TableLayout> reserved = new HashMap<>();

  /** The tables whose notes it has removed. */
  private final Set<TableName> givenUp = new HashSet<>();

  private @Nullable WarehouseState resumedAt;

  Bindings(SinkSettings settings, Timeline timeline, Lanes lanes) {
    this.settings = settings;
    this.timeline = timeline;
    this.reservations = new Reservations(new Publisher(timeline, settings.concurrency().backoff()));
    this.lanes = lanes;
  }

  /** Takes on the bindings that were committed. Nothing is in flight, so buckets may grow. */
  void resume(String epoch) throws IOException {
    WarehouseState state = timeline.latest();
    String writer = Takeovers.writerIn(state, requireNonNull(settings.writerName()), epoch);
    for (int id : requireNonNull(state.writer(writer).resumable()).tables().values()) {
      bindAsNoted(state, writer, id);
    }
    resumedAt = state;
  }

  /** The layout in which to write a definition's rows. */
  TableLayout bind(TableDefinition definition) throws IOException {
    TableName name = definition.name();
    Binding known = bound.get(name);
    TableLayout layout;
    if (known == null) {
      layout =
          reservations.reserve(
              definition,
              lanes.layoutOf(name).map(TableLayout::id).orElse(null),
              List.of(),
              Set.of());
      if (!settings.resumes()) {
        return layout;
      }
      known = Binding.of(layout);
    } else if (fits(known.layout().schema(), definition)) {
      layout =
          grown(
              known.layout(),
              TableOptions.parse(definition.options()).find(TableOptions.BUCKETS).orElse(1));
    } else {
      layout =
          reservations.reserve(
              definition, known.layout().id(), known.layout().schema().fields(), known.gone());
    }
    return remember(name, new Binding(layout, known.gone()));
  }

  /** A load binds its columns anew, by name. It stays with its table unless that was dropped. */
  void reserveForLoads(List<TableDefinition> definitions) throws IOException {
    if (definitions.isEmpty()) {
      return;
    }
    WarehouseState latest = timeline.latest();
    List<Reservations.Request> requests = new ArrayList<>();
    for (TableDefinition definition : definitions) {
      Binding known = bound.get(definition.name());
      boolean stays = known != null && !latest.table(known.layout().id()).isDropped();
      requests.add(
          new Reservations.Request(
              definition,
              known != null && stays ? known.layout().id() : null,
              List.of(),
              Set.of()));
    }
    List<TableLayout> layouts = reservations.reserveAll(requests);
    for (int i = 0; i < layouts.size(); i++) {
      reserved.put(definitions.get(i).name(), layouts.get(i));
    }
  }

  /** The layout that {@link #reserveForLoads} has found. Its rows will have all their values. */
  TableLayout beginLoad(TableName name) {
    TableLayout layout = requireNonNull(reserved.remove(name));
    Schema schema = layout.schema();
    List<Field> fields = schema.fields().stream().map(field -> field.withInitial(null)).toList();
    return remember(name, Binding.of(layout.withSchema(schema.withFields(fields))));
  }

  /** Moves on from a layout to another definition, and returns what leads there. */
  Alteration alter(TableLayout was, TableDefinition after, Detail.Altered altered)
      throws IOException {
    Binding known = bound.get(after.name());
    Binding before = known == null ? Binding.of(was) : new Binding(was, known.gone());
    Map<String, String> renames = new HashMap<>();
    // No column has an empty name, so one that gets it is dropped.
    was.schema()
        .fields()
        .forEach(field -> renames.put(field.name(), altered.kept().getOrDefault(field.name(), "")));
    Binding next = before.next(reservations, after, renames);
    Schema schema = next.layout().schema();
    List<Field> fields =
        schema.fields().stream()
            .map(
                field ->
                    was.schema().positionOf(field.id()) >= 0
                        ? field
                        : field.withInitial(altered.initials().get(field.name())))
            .toList();
    // A key's versions must stay with one writer until they have landed.
    next = next.withSchema(schema.withFields(fields).withBuckets(was.schema().buckets()));
    remember(after.name(), next);
    return before.towards(next);
  }

  /** The table that a name means, if the lake has one. */
  Optional<TableLayout> find(TableName name) throws IOException {
    Binding known = bound.get(name);
    if (known != null) {
      return Optional.of(known.layout());
    }
    Optional<TableLayout> open = lanes.layoutOf(name);
    return open.isPresent()
        ? open
        : new StateSnapshot(resumedAt != null ? resumedAt : timeline.latest())
            .find(name)
            .map(VisibleTable::layout);
  }

  /** Empty for a table that has had no change. */
  Optional<Operation.Note> note(TableName name, @Nullable String state) {
    if (state == null && bound.containsKey(name)) {
      givenUp.add(name);
    }
    return Optional.ofNullable(state == null ? bound.remove(name) : bound.get(name))
        .map(
            known -> new Operation.Note(known.layout().id(), name, known.layout().schema(), state));
  }

  /** Binds a table again if its note has stayed, because a refusal has discarded the removal. */
  void takeBack(TableName name) throws IOException {
    if (givenUp.remove(name) && !bound.containsKey(name)) {
      WarehouseState latest = timeline.latest();
      String writer = holderIn(latest);
      Integer id = notedId(latest, writer, name);
      if (id != null) {
        bindAsNoted(latest, writer, id);
      }
    }
  }

  /**
   * The layout that the latest commit has for a load, which another router may have begun. It may
   * have got more or wider columns since the definition was handed out.
   */
  TableLayout committed(TableDefinition definition) throws IOException {
    WarehouseState latest = timeline.latest();
    String writer = holderIn(latest);
    Integer id = notedId(latest, writer, definition.name());
    Operation.Note note = id == null ? null : latest.table(id).state().notes().get(writer);
    if (note != null) {
      Schema stored = note.schema();
      List<Field> fields =
          definition.rowType().getFields().stream()
              .flatMap(
                  column ->
                      stored
                          .field(column.getName())
                          .filter(field -> ColumnTypes.holds(field.type(), column.getType()))
                          .map(field -> field.withType(column.getType()))
                          .stream())
              .toList();
      Schema then = stored.withFields(fields);
      if (stored.fields().stream()
              .filter(stored::restsOn)
              .allMatch(field -> then.positionOf(field.id()) >= 0)
          && fits(then, definition)) {
        return layoutOf(latest, note).withSchema(then);
      }
    }
    throw new LockstepException(
        "Table %s got a copied row before its hold and its state were committed. Wait for that commit."
            .formatted(definition.name()));
  }

  private String holderIn(WarehouseState state) {
    return state.holderOf(requireNonNull(settings.writerName())).orElse("");
  }

  private static @Nullable Integer notedId(WarehouseState state, String writer, TableName name) {
    SourceState source = state.writer(writer).resumable();
    return source == null ? null : source.tables().get(name.toString());
  }

  private void bindAsNoted(WarehouseState state, String writer, int id) throws IOException {
    TableState table = state.table(id).state();
    Operation.Note note = requireNonNull(table.notes().get(writer));
    TableState.Contents visible = table.visible();
    NavigableSet<Integer> gone = new TreeSet<>(table.catalog().dropped());
    note.schema().fields().forEach(field -> gone.remove(field.id()));
    TableLayout layout = layoutOf(state, note);
    bound.put(
        note.name(),
        new Binding(visible == null ? layout : grown(layout, visible.schema().buckets()), gone));
  }

  /** A layout goes by the writer's name for its table, even if somebody has renamed that. */
  private TableLayout remember(TableName name, Binding binding) {
    TableLayout layout = binding.layout();
    TableLayout named = new TableLayout(layout.id(), name, layout.folder(), layout.schema());
    bound.put(name, new Binding(named, binding.gone()));
    return named;
  }

  private static TableLayout layoutOf(WarehouseState state, Operation.Note note) {
    return new TableLayout(
        note.table(), note.name(), state.table(note.table()).folder(), note.schema());
  }

  private static TableLayout grown(TableLayout layout, int buckets) {
    return layout.withBuckets(Math.max(layout.schema().buckets(), buckets));
  }

  private static boolean fits(Schema schema, TableDefinition definition) {
    TableDefinition own = schema.toDefinition(definition.name());
    return own.rowType().equals(definition.rowType())
        && own.primaryKey().equals(definition.primaryKey())
        && own.partitionKeys().equals(definition.partitionKeys())
        && Stream.of(TableOptions.ORDERING_FIELD.key(), TableOptions.PARTITION_UNIT.key())
            .allMatch(key -> Objects.equals(own.options().get(key), definition.options().get(key)));
  }
}
