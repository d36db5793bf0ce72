package dev.lockstep.source.internal.transform;

import dev.lockstep.source.internal.connector.Connector;
import dev.lockstep.source.internal.connector.SourceTable;
import dev.lockstep.source.internal.connector.Unrescued;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.config.TableOptions;
import dev.lockstep.table.internal.schema.ColumnTypes;
import dev.lockstep.table.internal.schema.InitialValues;
import dev.lockstep.table.internal.schema.StoredDefinition;
import java.time.DateTimeException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeSet;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** What becomes of a lake table when its source's columns change. */
public final class Evolution {
  /**
   * The next replica, and what leads there.
   *
   * @param kept the new name of each lake column that stays
   * @param initials by name, what older rows have in a new column
   */
  public record Step(Replica next, Map<String, String> kept, Map<String, Object> initials) {
    /** Whether the rows that a replica has would read otherwise, and not just have more nulls. */
    public boolean changesRowsOf(Replica replica) {
      return !initials.isEmpty()
          || replica.rowType().getFieldNames().stream()
              .anyMatch(column -> !column.equals(kept.get(column)));
    }
  }

  private final Replica replica;
  private final TableMapping was;
  private final TableMapping mapping;
  private final SourceTable before;
  private final SourceTable after;

  public Evolution(Replica replica, SourceTable after) {
    this.replica = replica;
    this.was = replica.mapping();
    this.mapping = was.following(replica.table(), after);
    this.before = replica.table();
    this.after = after;
  }

  /**
   * Why the rows that the lake has could not stand for the source's, if they could not.
   *
   * @param cells by number, what older rows have in an added column
   */
  public Optional<String> obstacle(Map<Integer, byte[]> cells, Connector connector) {
    if (!mapping.fits(after)) {
      return Optional.of("has changed, and does not fit its transform or the lake");
    }
    if (!before.numbers(was.keyOf(before)).equals(after.numbers(mapping.keyOf(after)))
        || !before.numbers(mapping.partition()).equals(after.numbers(mapping.partition()))) {
      return Optional.of("has another key");
    }
    if (!inputsOf(was, before).equals(inputsOf(mapping, after))) {
      return Optional.of("has changed a column that its expressions use");
    }
    List<SourceTable.Column> copied = was.columnsOf(before);
    for (SourceTable.Column column : mapping.columnsOf(after)) {
      SourceTable.Column old = before.column(column.number()).orElse(null);
      if (old != null && !copied.contains(old)) {
        return Optional.of(
            "has the column '%s', which was left out so far".formatted(column.name()));
      }
      if (old != null
          && !ColumnTypes.holds(mapping.typeOf(after, column), mapping.typeOf(before, old))) {
        return Optional.of("has changed the type of its column '%s'".formatted(column.name()));
      }
      // Older rows may have rescued values of their own, which one default cannot stand for.
      byte[] cell = old == null && replica.rescues() ? cells.get(column.number()) : null;
      try {
        if (cell != null) {
          connector.parser(column, mapping.typeOf(after, column)).parse(cell);
        }
      } catch (IllegalArgumentException | DateTimeException | ArithmeticException e) {
        return Optional.of(
            "has a new column '%s' whose default must be rescued".formatted(column.name()));
      }
    }
    return Optional.empty();
  }

  /** Whether it shows in any column that is copied. */
  public boolean matters() {
    TableName any = mapping.targets().get(0);
    return !was.define(before, any).equals(mapping.define(after, any))
        || !numbersOf(was, before).equals(numbersOf(mapping, after));
  }

  /** Whether a column of the lake's key has another name. */
  public boolean renamesKey() {
    List<String> key = was.keyOf(before);
    return !before.numbers(key).equals(after.numbers(key));
  }

  /** The next replica, if the lake's columns stay as they are. */
  public Replica ignored() {
    return replica.withTable(
        after, new Replica.Digests(replica.digests().initials(), outdatesDigests(false)));
  }

  /**
   * Without {@code follows}, no column goes: one that was dropped or renamed keeps its values and
   * gets no more, unless the key needs it.
   *
   * @param cells by number, what older rows have in an added column
   */
  public Step step(boolean follows, Map<Integer, byte[]> cells, Connector connector) {
    StoredDefinition old = replica.lake();
    Map<String, String> kept = new HashMap<>();
    Map<String, LogicalType> columns = new LinkedHashMap<>();
    Projection projection = mapping.project(after);
    List<SourceTable.Column> copied = projection.copied();
    SortedSet<Integer> renamed = new TreeSet<>(replica.renamed());
    for (RowType.RowField field : ((RowType) old.rowType()).getFields()) {
      String name = field.getName();
      Optional<SourceTable.Column> now =
          before
              .column(name)
              .flatMap(column -> after.column(column.number()))
              .filter(copied::contains);
      if (mapping.isOurs(name) || mapping.shaping().computed().containsKey(name)) {
        kept.put(name, name);
      } else if (follows || restsOn(name)) {
        now.ifPresent(column -> kept.put(name, column.name()));
      } else {
        kept.put(name, name);
        now.filter(column -> !column.name().equals(name))
            .ifPresent(column -> renamed.add(column.number()));
      }
      if (!follows) {
        columns.put(kept.getOrDefault(name, name), field.getType());
      }
    }
    for (Projection.Output output : projection.outputs()) {
      columns.merge(
          output.name(),
          projection.typeOf(output),
          (stays, added) -> wider(output.name(), stays, added));
    }
    for (RowType.RowField field : replica.rowType().getFields()) {
      if (mapping.isOurs(field.getName())) {
        columns.put(field.getName(), field.getType());
      }
    }
    TableDefinition.Builder builder =
        TableDefinition.builder(old.name())
            .primaryKey(
                (replica.isKeyed() ? mapping.lakeKeyOf(after) : old.primaryKey())
                    .toArray(String[]::new))
            .partitionedBy(mapping.partition().toArray(String[]::new));
    columns.forEach(builder::column);
    old.options().forEach(builder::option);
    Replica next =
        new Replica(
            after,
            mapping,
            StoredDefinition.of(builder.build()),
            replica.whole(),
            List.copyOf(renamed),
            replica.digests());
    byte[] @Nullable [] added = new byte[after.columns().size()][];
    Arrays.setAll(
        added,
        i ->
            kept.containsValue(after.columns().get(i).name())
                ? null
                : cells.get(after.columns().get(i).number()));
    GenericRowData older;
    try {
      older = new RowParser(connector, next, HashSecret.NONE).copy(added, column -> {});
    } catch (Unrescued e) {
      next = next.rescuing();
      older = new RowParser(connector, next, HashSecret.NONE).copy(added, column -> {});
    }
    Map<String, Object> initials = new HashMap<>();
    Map<Integer, String> texts = new HashMap<>(replica.digests().initials());
    for (int i = 0; i < older.getArity(); i++) {
      RowType.RowField field = next.rowType().getFields().get(i);
      Object value = older.getField(i);
      if (value != null) {
        initials.put(field.getName(), value);
        if (replica.isMultiset()) {
          texts.put(
              after
                  .column(field.getName())
                  .map(SourceTable.Column::number)
                  .orElse(RowDigest.RESCUED_NUMBER),
              InitialValues.textOf(value, field.getType()));
        }
      }
    }
    return new Step(
        next.withTable(after, new Replica.Digests(texts, outdatesDigests(follows))),
        kept,
        initials);
  }

  /** A digest covers each column that the lake gets, and the names of those that are rescued. */
  private boolean outdatesDigests(boolean followsRenames) {
    List<Integer> copied = numbersOf(was, before);
    List<Integer> staying = numbersOf(mapping, after).stream().filter(copied::contains).toList();
    boolean renames =
        staying.stream()
            .anyMatch(
                number ->
                    !before
                        .column(number)
                        .orElseThrow()
                        .name()
                        .equals(after.column(number).orElseThrow().name()));
    return replica.digests().outdated()
        || (replica.isMultiset()
            && (staying.size() < copied.size()
                || (renames && !followsRenames)
                || (replica.rescues() && (renames || !staying.equals(copied)))));
  }

  private boolean restsOn(String column) {
    StoredDefinition lake = replica.lake();
    return lake.primaryKey().contains(column)
        || lake.partitionKeys().contains(column)
        || column.equals(lake.options().get(TableOptions.ORDERING_FIELD.key()));
  }

  private LogicalType wider(String column, LogicalType kept, LogicalType added) {
    if (!ColumnTypes.sameFamily(kept.copy(true), added)) {
      throw new LockstepException(
          "Source table %s has a new column '%s', and the lake keeps one of that name with another type."
              .formatted(after.name(), column));
    }
    return ColumnTypes.holds(kept.copy(true), added) ? kept : added;
  }

  private static List<Integer> numbersOf(TableMapping mapping, SourceTable table) {
    return mapping.columnsOf(table).stream().map(SourceTable.Column::number).toList();
  }

  private static List<List<Object>> inputsOf(TableMapping mapping, SourceTable table) {
    return mapping.project(table).inputs().stream()
        .flatMap(name -> table.column(name).stream())
        .map(column -> List.<Object>of(column.number(), column.name(), column.type()))
        .toList();
  }
}
