package dev.lockstep.source.internal.transform;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.schema.InitialValues;
import dev.lockstep.table.internal.schema.StoredDefinition;
import java.util.BitSet;
import java.util.Map;
import org.apache.commons.lang3.StringUtils;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.jspecify.annotations.Nullable;

/**
 * One source table's part of a lake table that several share. The pipeline treats it as a lake
 * table of its own, under an {@link #alias}.
 *
 * @param label what its rows have in {@link #SOURCE}
 * @param lake the shared table
 * @param columns the shared table's name for each of the shard's columns
 */
public record Shard(
    TableName alias, String label, StoredDefinition lake, Map<String, String> columns) {
  /** The last column of a shared table's key, and the first of its partition. */
  public static final String SOURCE = "_source";

  /** No database has it in a name. */
  private static final String JOINT = "\0";

  public static TableName alias(TableName lakeTable, TableName source) {
    return new TableName(lakeTable.database(), lakeTable.table() + JOINT + source);
  }

  public static boolean isAlias(TableName target) {
    return target.table().contains(JOINT);
  }

  /** The table that has a target's rows, whether that is an alias or not. */
  public static TableName lakeTableOf(TableName target) {
    return isAlias(target)
        ? new TableName(target.database(), StringUtils.substringBefore(target.table(), JOINT))
        : target;
  }

  public static TableName sourceOf(TableName alias) {
    return TableName.parse(StringUtils.substringAfter(alias.table(), JOINT));
  }

  /** The target whose lake table has a suffix to its name. */
  static TableName beside(TableName target, String suffix) {
    TableName table = new TableName(target.database(), lakeTableOf(target).table() + suffix);
    return isAlias(target) ? alias(table, sourceOf(target)) : table;
  }

  /** A value as another type of its family has it. */
  public static @Nullable Object cast(@Nullable Object value, LogicalType from, LogicalType to) {
    boolean alike =
        from.getTypeRoot() == to.getTypeRoot()
            && (!to.is(LogicalTypeRoot.DECIMAL)
                || LogicalTypeChecks.getPrecision(from) == LogicalTypeChecks.getPrecision(to));
    return value == null || alike
        ? value
        : InitialValues.parse(InitialValues.textOf(value, from), to);
  }

  /** Puts the shard's rows into the shared table's layout. */
  public static final class Widening {
    public final TableDefinition table;

    private final StringData label;
    private final int labelPosition;
    private final RowType own;
    private final int[] positions;

    public Widening(Shard shard, RowType own) {
      this.own = own;
      table = shard.lake.toDefinition();
      label = StringData.fromBytes(shard.label.getBytes(UTF_8));
      labelPosition = table.rowType().getFieldIndex(SOURCE);
      positions =
          own.getFieldNames().stream()
              .map(shard.columns::get)
              .mapToInt(table.rowType()::getFieldIndex)
              .toArray();
    }

    public GenericRowData of(GenericRowData row) {
      RowType lake = table.rowType();
      GenericRowData wide = new GenericRowData(row.getRowKind(), lake.getFieldCount());
      for (int i = 0; i < positions.length; i++) {
        wide.setField(
            positions[i], cast(row.getField(i), own.getTypeAt(i), lake.getTypeAt(positions[i])));
      }
      wide.setField(labelPosition, label);
      return wide;
    }

    public BitSet of(BitSet ownPositions) {
      BitSet wide = new BitSet();
      ownPositions.stream().forEach(position -> wide.set(positions[position]));
      return wide;
    }
  }
}
