package dev.lockstep.jobs.internal.database;

import static java.util.Objects.requireNonNull;

import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.schema.Field;
import dev.lockstep.table.internal.schema.Schema;
import java.time.DateTimeException;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/** Turns a source table's cells into rows of a lake table. Columns match by name. */
public final class RowParser {
  private final SourceTable table;
  private final Schema lake;

  /** For each lake column, where the source has it, or -1. */
  private final int[] sources;

  private final TextValues.@Nullable Parser[] parsers;
  private final int[] keySources;

  public RowParser(SourceDatabase database, SourceTable table, Schema lake) {
    this.table = table;
    this.lake = lake;
    List<String> names = table.columns().stream().map(SourceTable.Column::name).toList();
    sources = lake.fields().stream().mapToInt(field -> names.indexOf(field.name())).toArray();
    keySources = lake.key().stream().mapToInt(id -> sources[lake.positionOf(id)]).toArray();
    parsers = new TextValues.Parser[sources.length];
    for (int i = 0; i < sources.length; i++) {
      if (sources[i] >= 0) {
        parsers[i] = database.parser(table.columns().get(sources[i]), lake.fields().get(i).type());
      }
    }
  }

  /** The positions of the source's columns that it reads. */
  public int[] positions() {
    return Arrays.stream(sources).filter(source -> source >= 0).toArray();
  }

  public boolean haveSameKey(byte[] @Nullable [] a, byte[] @Nullable [] b) {
    for (int source : keySources) {
      if (!Arrays.equals(a[source], b[source])) {
        return false;
      }
    }
    return true;
  }

  /** The lake's positions of some of the source's. */
  public BitSet inLake(BitSet positions) {
    BitSet found = new BitSet();
    for (int i = 0; i < sources.length; i++) {
      found.set(i, sources[i] >= 0 && positions.get(sources[i]));
    }
    return found;
  }

  public RowData parse(RowKind kind, byte[] @Nullable [] cells) {
    GenericRowData row = new GenericRowData(kind, sources.length);
    for (int i = 0; i < sources.length; i++) {
      byte[] cell = sources[i] < 0 ? null : cells[sources[i]];
      if (cell != null) {
        row.setField(i, value(i, cell));
      }
    }
    return row;
  }

  /** The value of the lake's column at a position. */
  public @Nullable Object value(int position, byte[] cell) {
    Object value;
    try {
      value = requireNonNull(parsers[position]).parse(cell);
    } catch (IllegalArgumentException | DateTimeException | ArithmeticException e) {
      // The cause would quote the value, which may be a secret.
      throw misfit(position);
    }
    if (value == null && lake.decidesWinner(lake.fields().get(position))) {
      throw misfit(position);
    }
    return value;
  }

  private LockstepException misfit(int position) {
    Field field = lake.fields().get(position);
    String cure =
        field.type().is(LogicalTypeRoot.VARCHAR)
            ? "Its bytes are not text in its character set. Correct the value, then "
                + Cures.reload(table.name())
            : "Name the column in a transform's text-columns, or correct the value and "
                + Cures.reload(table.name());
    return new LockstepException(
        "Column '%s' of source table %s holds a value that the lake's %s cannot. %s"
            .formatted(field.name(), table.name(), field.type().asSummaryString(), cure));
  }
}
