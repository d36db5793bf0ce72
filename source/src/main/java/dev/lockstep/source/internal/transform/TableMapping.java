package dev.lockstep.source.internal.transform;

import static java.util.Objects.requireNonNullElse;

import dev.lockstep.source.internal.connector.CatalogTable;
import dev.lockstep.source.internal.connector.SourceTable;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.config.Options;
import dev.lockstep.table.internal.config.PartitionUnit;
import dev.lockstep.table.internal.config.TableOptions;
import dev.lockstep.table.internal.schema.ColumnTypes;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.VarBinaryType;
import org.apache.flink.table.types.logical.VarCharType;

/**
 * How the pipeline file turns one source table into lake tables. The lake stores it, since a table
 * whose mapping has changed must be loaded again.
 *
 * @param targets its lake tables, and for those that it shares a {@link Shard#alias}
 * @param chosen the lake's columns, among which {@link #ALL_OTHERS} may stand; empty for all of the
 *     source's
 * @param asText the columns to keep as the text that the source prints
 * @param key lake columns; empty for the source's own
 * @param partition lake columns; the options may have a unit that divides the last
 * @param appendOnly whether a table without a key is only appended to, and not kept as a multiset
 */
public record TableMapping(
    List<TableName> targets,
    List<String> chosen,
    List<String> asText,
    List<String> key,
    List<String> partition,
    Map<String, String> options,
    boolean appendOnly,
    Shaping shaping,
    Mode mode) {
  /** What {@code \*} is among the chosen columns. */
  static final String ALL_OTHERS = "";

  private static final long BYTES_PER_BUCKET = 256 << 20;
  private static final int MOST_BUCKETS_BY_SIZE = 1024;

  /** A checkpoint of format 1 has no shaping and no mode. */
  public TableMapping {
    shaping = requireNonNullElse(shaping, Shaping.NONE);
    mode = requireNonNullElse(mode, Mode.MIRROR);
  }

  /** In the order of the targets whose versions they have. */
  public List<TableName> histories() {
    return mode == Mode.HISTORY
        ? targets.stream().map(target -> Shard.beside(target, HistoryLayout.SUFFIX)).toList()
        : List.of();
  }

  /** The targets, and then their histories. */
  public List<TableName> allTargets() {
    return Stream.concat(targets.stream(), histories().stream()).toList();
  }

  /** The names under which readers find those. */
  public List<TableName> lakeTables() {
    return allTargets().stream().map(Shard::lakeTableOf).toList();
  }

  /** Whether a lake column is one that Lockstep adds. */
  public boolean isOurs(String column) {
    return column.equals(Replica.ROW)
        || column.equals(Replica.RESCUED)
        || (mode == Mode.SOFT_DELETE && column.equals(Replica.DELETED_AT));
  }

  /** What divides the last partition column, if anything does. */
  public Optional<PartitionUnit> unit() {
    return TableOptions.parse(options).find(TableOptions.PARTITION_UNIT);
  }

  /** The partition columns that no unit divides. They are part of the key. */
  public List<String> exactPartition() {
    return unit().isPresent() ? partition.subList(0, partition.size() - 1) : partition;
  }

  public Projection project(SourceTable table) {
    return new Projection(this, table);
  }

  /** The columns that reach the lake as they are, in its order. */
  public List<SourceTable.Column> columnsOf(SourceTable table) {
    return project(table).copied();
  }

  /** The source's columns that the lake's key rests on. They take in the partition's. */
  public List<String> keyOf(SourceTable table) {
    return inputsOf(table, lakeKeyOf(table));
  }

  /** The lake's key, unless the table is a multiset. It takes in the partition's columns. */
  public List<String> lakeKeyOf(SourceTable table) {
    List<String> own = key.isEmpty() ? table.key() : key;
    if (!shaping.computed().isEmpty()) {
      Projection projection = project(table);
      own =
          own.stream()
              .map(
                  name ->
                      key.contains(name) && projection.output(name) != null
                          ? name
                          : projection.standIn(name).orElse(name))
              .toList();
    }
    return own.isEmpty()
        ? own
        : Stream.concat(own.stream(), exactPartition().stream()).distinct().toList();
  }

  /** Whether the bounds of a load's ranges, which the lake stores, would show what is withheld. */
  public boolean hidesKeyOf(SourceTable table) {
    return (!shaping.excluded().isEmpty() || !shaping.computed().isEmpty())
        && !Stream.concat(table.key().stream(), keyOf(table).stream())
            .allMatch(project(table)::shows);
  }

  /** It goes on withholding the columns that a change of its table has renamed. */
  public TableMapping following(SourceTable before, SourceTable after) {
    return with(
        shaping.following(
            before, column -> after.column(column.number()).map(SourceTable.Column::name)));
  }

  /**
   * The same where the changes are not known. A new name in a column's place may be that column.
   */
  public TableMapping suspecting(SourceTable before, SourceTable after) {
    return with(
        shaping.following(
            before,
            column -> {
              int place = before.columns().indexOf(column);
              return Stream.concat(
                      after.column(column.number()).stream(),
                      after.columns().stream().skip(place).limit(1))
                  .filter(other -> before.column(other.name()).isEmpty())
                  .map(SourceTable.Column::name)
                  .findFirst()
                  .or(() -> Optional.of(column.name()));
            }));
  }

  public LogicalType typeOf(SourceTable table, SourceTable.Column column) {
    boolean nestedKey =
        ColumnTypes.isNested(column.type())
            && (keyOf(table).contains(column.name()) || partition.contains(column.name()));
    return nestedKey || asText.contains(column.name()) ? VarCharType.STRING_TYPE : column.type();
  }

  public TableDefinition define(SourceTable table, TableName target) {
    boolean multiset = lakeKeyOf(table).isEmpty() && !appendOnly;
    Stream<String> lakeKey =
        multiset
            ? Stream.concat(Stream.of(Replica.ROW), exactPartition().stream())
            : lakeKeyOf(table).stream();
    TableDefinition.Builder lake =
        TableDefinition.builder(target)
            .primaryKey(lakeKey.toArray(String[]::new))
            .partitionedBy(partition.toArray(String[]::new));
    Projection projection = project(table);
    projection.outputs().forEach(output -> lake.column(output.name(), projection.typeOf(output)));
    if (multiset) {
      lake.column(Replica.ROW, new VarBinaryType(VarBinaryType.MAX_LENGTH));
    }
    if (mode == Mode.SOFT_DELETE) {
      lake.column(Replica.DELETED_AT, Replica.TIME);
    }
    options.forEach(lake::option);
    return lake.build();
  }

  /** What is set, or else a bucket for each 256 MB of a partition's bytes. */
  public int bucketsFor(long bytes) {
    Options set = TableOptions.parse(options);
    if (set.find(TableOptions.BUCKETS).isPresent()) {
      return set.get(TableOptions.BUCKETS);
    }
    return (int)
        Math.min(MOST_BUCKETS_BY_SIZE, Long.highestOneBit(2 * (bytes / BYTES_PER_BUCKET) + 1));
  }

  /** The same for any bucket count and any renames, which can change without a load. */
  TableMapping essence() {
    Map<String, String> others = new HashMap<>(options);
    others.remove(TableOptions.BUCKETS.key());
    return new TableMapping(
        targets,
        chosen,
        asText,
        key,
        partition,
        others,
        appendOnly,
        shaping.with(shaping.secret(), Map.of()),
        mode);
  }

  /** Every reason why a table cannot be copied exactly, each a sentence with its cure. */
  public List<String> problemsWith(CatalogTable listing) {
    return new MappingCheck(this, listing.table()).problems(listing);
  }

  /** What a user should know of a table that is followed, each a sentence. */
  public List<String> remarks(SourceTable table) {
    return new MappingCheck(this, table).remarks();
  }

  /** Whether it goes with a table's columns. */
  public boolean fits(SourceTable table) {
    return new MappingCheck(this, table).misfits().isEmpty();
  }

  /** The source's columns that some lake columns rest on. */
  List<String> inputsOf(SourceTable table, List<String> columns) {
    if (shaping.computed().isEmpty()) {
      return columns;
    }
    Projection projection = project(table);
    return columns.stream()
        .flatMap(
            name ->
                Optional.ofNullable(projection.output(name))
                    .map(Projection.Output::inputs)
                    .orElse(List.of(name))
                    .stream())
        .distinct()
        .toList();
  }

  private TableMapping with(Shaping other) {
    return new TableMapping(
        targets, chosen, asText, key, partition, options, appendOnly, other, mode);
  }
}
