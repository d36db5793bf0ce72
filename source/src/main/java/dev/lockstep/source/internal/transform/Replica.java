package dev.lockstep.source.internal.transform;

import dev.lockstep.source.internal.connector.SourceTable;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.internal.config.TableOptions;
import dev.lockstep.table.internal.schema.StoredDefinition;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.flink.table.types.logical.LocalZonedTimestampType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.VarCharType;
import org.jspecify.annotations.Nullable;

/**
 * A source table at one point of the log, and what it is in the lake.
 *
 * @param lake the definition of its first lake table; the others differ only in name
 * @param whole false if the rows from before the pipeline's start were left out
 * @param renamed the numbers of the columns whose older values the lake has under another name
 */
public record Replica(
    SourceTable table,
    TableMapping mapping,
    StoredDefinition lake,
    boolean whole,
    List<Integer> renamed,
    Digests digests) {
  /**
   * The key of a table that is kept as a multiset: a row's digest, and its number among its equals.
   */
  public static final String ROW = "_lockstep_row";

  /** The values of a row that their columns cannot hold, as a JSON object of their texts. */
  public static final String RESCUED = "_lockstep_rescued";

  /** When a row was deleted, in {@link Mode#SOFT_DELETE}. */
  public static final String DELETED_AT = "_deleted_at";

  static final LogicalType TIME = new LocalZonedTimestampType(6);

  /**
   * What the digests of a multiset's rows depend on.
   *
   * @param initials by number, what older rows have in an added column. A digest leaves that out.
   * @param outdated whether the lake's digests rest on something that the log has since lost
   */
  public record Digests(Map<Integer, String> initials, boolean outdated) {
    public static final Digests FRESH = new Digests(Map.of(), false);
  }

  /** For a load. The {@code bytes} of a partition decide its buckets. */
  public static Replica of(SourceTable table, TableMapping mapping, long bytes, boolean whole) {
    StoredDefinition lake = StoredDefinition.of(mapping.define(table, mapping.targets().get(0)));
    return new Replica(table, mapping, lake, whole, List.of(), Digests.FRESH)
        .withBuckets(mapping.bucketsFor(bytes));
  }

  /**
   * Whether columns of the source tell its rows apart, so that applying a row twice does no harm.
   */
  public boolean isKeyed() {
    return !isAppendOnly() && !isMultiset();
  }

  public boolean isMultiset() {
    return lake.primaryKey().contains(ROW);
  }

  public boolean isAppendOnly() {
    return lake.primaryKey().isEmpty();
  }

  /** Whether the lake has some of the source's columns as they are, under their own names. */
  public boolean copies(List<String> columns) {
    return rowType().getFieldNames().containsAll(columns)
        && mapping.columnsOf(table).stream()
            .map(SourceTable.Column::name)
            .toList()
            .containsAll(columns);
  }

  /** Whether the lake lacks some of the source's rows on purpose. */
  public boolean isFiltered() {
    return !mapping.shaping().filter().isEmpty();
  }

  public Mode mode() {
    return mapping.mode();
  }

  /** Whether a change of a row can take it to another partition, with the same key. */
  public boolean rowsMove() {
    return isKeyed() && !lake.primaryKey().containsAll(lake.partitionKeys());
  }

  /** Whether one of its lake tables has other tables' rows too. */
  public boolean isShard() {
    return mapping.targets().stream().anyMatch(Shard::isAlias);
  }

  /**
   * Whether the lake must lose the values that a column had under an earlier replica, since they
   * are now excluded or replaced.
   */
  public boolean newlyWithholds(String column, @Nullable Replica earlier) {
    Shaping now = mapping.shaping();
    if (table.column(column).isEmpty() || !now.withholds(column)) {
      return false;
    }
    return !now.computed().containsKey(column)
        || (earlier != null
            && !Objects.equals(
                now.computed().get(column), earlier.mapping.shaping().computed().get(column)));
  }

  /** Whether a row has the key that it had under an earlier replica. */
  public boolean hasKeyOf(Replica earlier) {
    Shaping now = mapping.shaping();
    Shaping then = earlier.mapping.shaping();
    return lake.primaryKey().equals(earlier.lake.primaryKey())
        && lake.primaryKey().stream()
            .allMatch(
                column ->
                    Objects.equals(now.computed().get(column), then.computed().get(column))
                        && (now.hashed(column).isEmpty() || now.secret().equals(then.secret())));
  }

  public boolean rescues() {
    return rowType().getFieldIndex(RESCUED) >= 0;
  }

  public RowType rowType() {
    return (RowType) lake.rowType();
  }

  /** The columns that a tombstone has. */
  public List<String> decidingColumns() {
    return Stream.of(
            lake.primaryKey().stream(),
            Stream.ofNullable(lake.options().get(TableOptions.ORDERING_FIELD.key())),
            isAppendOnly() ? Stream.<String>empty() : lake.partitionKeys().stream())
        .flatMap(columns -> columns)
        .distinct()
        .toList();
  }

  /** One for each lake table. */
  public List<TableDefinition> definitions() {
    return mapping.targets().stream()
        .map(
            target ->
                new StoredDefinition(
                        target,
                        lake.rowType(),
                        lake.primaryKey(),
                        lake.partitionKeys(),
                        lake.options())
                    .toDefinition())
        .toList();
  }

  /**
   * With the buckets that a mapping has for a table of some bytes. The size of a partition is known
   * only at a load.
   */
  public Replica grownFor(TableMapping now, long bytes) {
    return now.partition().isEmpty() || now.options().containsKey(TableOptions.BUCKETS.key())
        ? withBuckets(now.bucketsFor(bytes))
        : this;
  }

  /** It asks for so many buckets. A lake table that has more keeps them. */
  private Replica withBuckets(int count) {
    Map<String, String> options = new HashMap<>(lake.options());
    options.put(TableOptions.BUCKETS.key(), Integer.toString(count));
    return withLake(rowType(), options);
  }

  /** With {@link #RESCUED} as its last column. */
  public Replica rescuing() {
    List<RowType.RowField> fields = new ArrayList<>(rowType().getFields());
    fields.add(new RowType.RowField(RESCUED, VarCharType.STRING_TYPE));
    return withLake(new RowType(false, fields), lake.options());
  }

  /** The same lake tables, from a new description. */
  public Replica withTable(SourceTable next, Digests nextDigests) {
    return new Replica(next, mapping.following(table, next), lake, whole, renamed, nextDigests);
  }

  private Replica withLake(RowType columns, Map<String, String> options) {
    return new Replica(
        table,
        mapping,
        new StoredDefinition(
            lake.name(), columns, lake.primaryKey(), lake.partitionKeys(), options),
        whole,
        renamed,
        digests);
  }
}
