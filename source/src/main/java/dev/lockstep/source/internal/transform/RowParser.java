package dev.lockstep.source.internal.transform;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.lockstep.source.internal.connector.Connector;
import dev.lockstep.source.internal.connector.EncodedRows;
import dev.lockstep.source.internal.connector.SourceTable;
import dev.lockstep.source.internal.connector.TextValues;
import dev.lockstep.source.internal.connector.Unrescued;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.row.RowEncoder;
import java.time.DateTimeException;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.apache.flink.shaded.guava33.com.google.common.base.Utf8;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/**
 * Turns a source table's cells into rows of a lake table. Columns match by name. A value that does
 * not fit is null, and its text goes into {@link Replica#RESCUED}.
 */
public final class RowParser {
  private static final BitSet NO_GAPS = new BitSet();

  private final SourceTable table;
  private final RowType lake;

  /** For each lake column, where the source has it, or -1. */
  private final int[] sources;

  private final TextValues.@Nullable Parser[] parsers;

  /** For each lake column, what works it out, if anything does. */
  private final @Nullable Computation[] computations;

  private final @Nullable Computation filter;

  /** By position in the source, for the columns that are inputs to those. */
  private final TextValues.@Nullable Parser[] inputs;

  /** The lake's columns that a row cannot do without. */
  private final BitSet deciding = new BitSet();

  /** The position of a time that partitions the table and is not in its key, or -1. */
  private final int time;

  private final int[] keySources;
  private final int rescued;

  public RowParser(Connector connector, Replica replica, HashSecret secret) {
    table = replica.table();
    lake = replica.rowType();
    Projection projection = replica.mapping().project(table);
    List<String> names = table.columns().stream().map(SourceTable.Column::name).toList();
    keySources = replica.mapping().keyOf(table).stream().mapToInt(names::indexOf).toArray();
    replica.decidingColumns().forEach(name -> deciding.set(lake.getFieldIndex(name)));
    time =
        replica.lake().partitionKeys().stream()
            .filter(name -> !replica.isAppendOnly() && !replica.lake().primaryKey().contains(name))
            .mapToInt(lake::getFieldIndex)
            .findFirst()
            .orElse(-1);
    rescued = lake.getFieldIndex(Replica.RESCUED);
    sources = new int[lake.getFieldCount()];
    parsers = new TextValues.Parser[sources.length];
    computations = new Computation[sources.length];
    for (int i = 0; i < sources.length; i++) {
      Projection.Output output = projection.output(lake.getFields().get(i).getName());
      SourceTable.Column column = output == null ? null : output.column();
      sources[i] = column == null ? -1 : names.indexOf(column.name());
      if (column != null) {
        parsers[i] =
            deciding.get(i) && i != time
                ? connector.keyParser(column, lake.getTypeAt(i))
                : connector.parser(column, lake.getTypeAt(i));
      } else if (output != null) {
        computations[i] = Computation.of(table, output, secret);
      }
    }
    filter = Computation.ofFilter(table, projection, secret);
    inputs = new TextValues.Parser[names.size()];
    for (String name : projection.inputs()) {
      SourceTable.Column column = table.column(name).orElseThrow();
      inputs[names.indexOf(name)] = connector.parser(column, projection.inputTypeOf(column));
    }
  }

  /** The positions of the source's columns that it reads. */
  public int[] positions() {
    return IntStream.concat(
            Arrays.stream(sources).filter(source -> source >= 0),
            IntStream.range(0, inputs.length).filter(i -> inputs[i] != null))
        .distinct()
        .toArray();
  }

  /**
   * The lake's columns, if they only copy the source's and take all its rows. Their cells go into
   * {@code encoder}'s open row.
   */
  public Optional<List<EncodedRows.Target>> targets(RowEncoder encoder) {
    if (filter != null || Arrays.stream(sources).anyMatch(source -> source < 0)) {
      return Optional.empty();
    }
    GenericRowData values = new GenericRowData(sources.length);
    return Optional.of(
        IntStream.range(0, sources.length)
            .mapToObj(
                i ->
                    new EncodedRows.Target(
                        table.columns().get(sources[i]),
                        lake.getTypeAt(i),
                        deciding.get(i),
                        cell -> {
                          values.setField(i, cell == null ? null : value(i, cell));
                          if (cell != null && values.isNullAt(i)) {
                            throw new Unrescued();
                          }
                          encoder.copy(values, i);
                        }))
            .toList());
  }

  /** Whether a whole row passes the filter. */
  public boolean keeps(byte[] @Nullable [] cells) {
    return filter == null || filter.holds(valuesOf(cells));
  }

  /** Only for a table that has a key in the source. */
  public boolean haveSameKey(byte[] @Nullable [] a, byte[] @Nullable [] b) {
    for (int source : keySources) {
      if (!Arrays.equals(a[source], b[source])) {
        return false;
      }
    }
    return true;
  }

  /** Whether two whole rows have the same time, if that partitions the table outside its key. */
  public boolean haveSameTime(byte[] @Nullable [] a, byte[] @Nullable [] b) {
    if (time < 0) {
      return true;
    }
    Computation computation = computations[time];
    return computation == null
        ? Arrays.equals(a[sources[time]], b[sources[time]])
        : computation.inputs.stream().allMatch(input -> Arrays.equals(a[input], b[input]));
  }

  /** The lake's positions of the values that rest on some of the source's. */
  public BitSet inLake(BitSet positions) {
    BitSet found = new BitSet();
    for (int i = 0; i < sources.length; i++) {
      Computation computation = computations[i];
      found.set(
          i,
          computation != null
              ? computation.inputs.intersects(positions)
              : sources[i] >= 0 && positions.get(sources[i]));
    }
    return found;
  }

  /**
   * Whether the values at some of the source's positions are needed although they have not changed.
   */
  public boolean needs(BitSet positions) {
    for (Computation computation : computations) {
      if (computation != null
          && computation.inputs.intersects(positions)
          && !computation.inputs.stream().allMatch(positions::get)) {
        return true;
      }
    }
    return (filter != null && filter.inputs.intersects(positions))
        || (time >= 0 && inLake(positions).get(time));
  }

  /**
   * Returns an upsert.
   *
   * @param rescues is told the number of each column whose value is rescued
   * @throws Unrescued before it has told of any
   */
  public GenericRowData parse(byte[] @Nullable [] cells, IntConsumer rescues) {
    return parse(cells, rescues, NO_GAPS);
  }

  /** The same, with nothing worked out at some of the lake's positions. */
  public GenericRowData parse(byte[] @Nullable [] cells, IntConsumer rescues, BitSet gaps) {
    GenericRowData row = copy(cells, rescues);
    for (int i = 0; i < computations.length; i++) {
      if (computations[i] != null && !gaps.get(i)) {
        row.setField(i, requireNonNull(computations[i]).on(valuesOf(cells)));
      }
    }
    return row;
  }

  /** The same, with nothing worked out at all. */
  GenericRowData copy(byte[] @Nullable [] cells, IntConsumer rescues) {
    GenericRowData row = new GenericRowData(sources.length);
    ObjectNode misfits = null;
    for (int i = 0; i < sources.length; i++) {
      byte[] cell = sources[i] < 0 ? null : cells[sources[i]];
      Object value = cell == null ? null : value(i, cell);
      row.setField(i, value);
      if (cell != null && value == null) {
        if (rescued < 0) {
          throw new Unrescued();
        }
        misfits = misfits != null ? misfits : JsonNodeFactory.instance.objectNode();
        misfits.put(lake.getFields().get(i).getName(), textOf(i, cell));
        rescues.accept(table.columns().get(sources[i]).number());
      }
    }
    if (misfits != null) {
      row.setField(rescued, StringData.fromString(misfits.toString()));
    }
    return row;
  }

  /**
   * Only for a table that has a key in the source. Unless that logs whole rows, it lacks a time
   * outside the key.
   */
  public GenericRowData tombstone(byte[] @Nullable [] cells) {
    return tombstone(cells, table.logsWholeRows());
  }

  /** The same for a new row, which has its time. */
  public GenericRowData deciding(byte[] @Nullable [] cells) {
    return tombstone(cells, true);
  }

  private GenericRowData tombstone(byte[] @Nullable [] cells, boolean hasTime) {
    GenericRowData row = new GenericRowData(RowKind.DELETE, sources.length);
    for (int i = deciding.nextSetBit(0); i >= 0; i = deciding.nextSetBit(i + 1)) {
      if (i == time && !hasTime) {
        continue;
      }
      Computation computation = computations[i];
      byte[] cell = computation != null ? null : cells[sources[i]];
      row.setField(
          i,
          computation != null
              ? computation.on(valuesOf(cells))
              : cell == null ? null : value(i, cell));
    }
    return row;
  }

  /**
   * The value of the lake's column at a position, or null if it does not fit and may be rescued.
   */
  public @Nullable Object value(int position, byte[] cell) {
    try {
      return requireNonNull(parsers[position]).parse(cell);
    } catch (IllegalArgumentException | DateTimeException | ArithmeticException e) {
      if (deciding.get(position) && position != time) {
        // The cause would quote the value, which may be a secret.
        throw misfit(position);
      }
      return null;
    }
  }

  private Computation.Values valuesOf(byte[] @Nullable [] cells) {
    return position ->
        cells[position] == null
            ? null
            : requireNonNull(inputs[position]).parse(requireNonNull(cells[position]));
  }

  private String textOf(int position, byte[] cell) {
    return lake.getTypeAt(position).is(LogicalTypeRoot.VARCHAR) || !Utf8.isWellFormed(cell)
        ? TextValues.escaped(cell)
        : new String(cell, UTF_8);
  }

  private LockstepException misfit(int position) {
    RowType.RowField field = lake.getFields().get(position);
    String cure =
        field.getType().is(LogicalTypeRoot.VARCHAR)
            ? "Its bytes are not text in its character set. Correct the value."
            : "Name the column in a transform's text-columns, or correct the value.";
    return new LockstepException(
        "Column '%s' in the key of source table %s holds a value that the lake's %s cannot. %s"
            .formatted(field.getName(), table.name(), field.getType().asSummaryString(), cure));
  }
}
