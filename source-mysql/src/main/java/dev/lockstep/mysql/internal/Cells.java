package dev.lockstep.mysql.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.NumberOutput;
import dev.lockstep.mysql.internal.ColumnType.Family;
import dev.lockstep.source.internal.connector.SourceTable;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.commons.lang3.ArrayUtils;

/** Turns the log's binary values into the cells that a SELECT gives. */
final class Cells {
  /** Takes what {@link CellLayout#take} gives. */
  interface Reader {
    byte[] read(byte[] stored) throws SQLException;
  }

  private static final Map<String, Integer> INTEGER_BYTES =
      Map.of("tinyint", 1, "smallint", 2, "mediumint", 3, "int", 4, "bigint", 8);

  private Cells() {}

  /** Throws {@link Tokens.Unexpected} if the layout is not that of the column's type. */
  static Reader reader(CellLayout layout, SourceTable.Column column, Labels labels, Flavor flavor) {
    ColumnType type = ColumnType.of(column);
    int first = layout.first();
    return switch (column.obstacle() != null ? CellLayout.GEOMETRY : layout.code()) {
      case CellLayout.FLOAT, CellLayout.DOUBLE -> {
        boolean single = layout.code() == CellLayout.FLOAT;
        Tokens.require(type.name().equals(single ? "float" : "double"));
        yield printed(
            type,
            Family.FLOATING,
            in ->
                NumberOutput.toString(
                    single
                        ? (double) Float.intBitsToFloat((int) in.little(4))
                        : Double.longBitsToDouble(in.little(8)),
                    /* useFastWriter= */ true));
      }
      case CellLayout.DECIMAL ->
          printed(type, Family.DECIMAL, in -> Packed.decimal(in, first, layout.second()));
      case CellLayout.BIT -> as(type, Family.BIT, stored -> stored);
      case CellLayout.YEAR ->
          printed(
              type,
              Family.YEAR,
              in -> {
                int since = in.integer(1);
                return Integer.toString(since == 0 ? 0 : 1900 + since);
              });
      case CellLayout.DATE -> printed(type, Family.DATE, in -> Packed.date(in.integer(3)));
      case CellLayout.TIMESTAMP ->
          printed(type, Family.TIMESTAMP, in -> Packed.timestamp(in, first));
      case CellLayout.DATETIME ->
          printed(
              type, Family.DATETIME, in -> Packed.dateAndTime(Packed.read(in, 5, first), first));
      case CellLayout.TIME ->
          printed(type, Family.TIME, in -> Packed.time(Packed.read(in, 3, first), first));
      case CellLayout.OLD_TIMESTAMP, CellLayout.OLD_DATETIME, CellLayout.OLD_TIME ->
          oldTemporal(layout.code(), type);
      case CellLayout.VARCHAR, CellLayout.BLOB -> string(type);
      case CellLayout.GEOMETRY, CellLayout.VECTOR -> stored -> stored;
      case CellLayout.JSON -> as(type, Family.JSON, stored -> JsonText.of(stored, flavor));
      case CellLayout.STRING -> fixed(layout, column, labels);
      default -> {
        int bytes = INTEGER_BYTES.getOrDefault(type.name(), 0);
        Tokens.require(bytes == CellLayout.INTEGERS.getOrDefault(layout.code(), -1));
        yield printed(
            type,
            Family.INTEGER,
            in ->
                type.unsigned()
                    ? Long.toUnsignedString(in.little(bytes))
                    : Long.toString(in.signed(bytes)));
      }
    };
  }

  private static Reader oldTemporal(int code, ColumnType type) {
    Tokens.require(type.arguments().equals(List.of("0")));
    return switch (code) {
      case CellLayout.OLD_TIMESTAMP ->
          as(
              type,
              Family.TIMESTAMP,
              stored -> {
                byte[] highFirst = stored.clone();
                ArrayUtils.reverse(highFirst);
                return Packed.timestamp(new Bytes(highFirst), 0).getBytes(UTF_8);
              });
      case CellLayout.OLD_DATETIME ->
          printed(type, Family.DATETIME, in -> Packed.oldDateAndTime(in.little(8)));
      default -> printed(type, Family.TIME, in -> Packed.oldTime(in.signed(3)));
    };
  }

  /** The log leaves the padding out. */
  private static Reader fixed(CellLayout layout, SourceTable.Column column, Labels labels) {
    ColumnType type = ColumnType.of(column);
    int length = layout.second();
    if (layout.first() == CellLayout.ENUM || layout.first() == CellLayout.SET) {
      return as(
          type,
          layout.first() == CellLayout.ENUM ? Family.ENUM : Family.SET,
          stored -> labels.of(column.name(), type, new Bytes(stored).little(length)));
    }
    if (type.family() == Family.IDENTIFIER) {
      return stored ->
          Identifiers.print(type.name(), Arrays.copyOf(stored, length)).getBytes(UTF_8);
    }
    return type.name().equals("binary") ? stored -> Arrays.copyOf(stored, length) : string(type);
  }

  private static Reader string(ColumnType type) {
    Tokens.require(type.family() == Family.TEXT || type.family() == Family.BYTES);
    return stored -> stored;
  }

  private static Reader printed(ColumnType type, Family expected, Function<Bytes, String> printer) {
    return as(
        type,
        expected,
        stored -> printer.apply(new Bytes(stored)).getBytes(StandardCharsets.ISO_8859_1));
  }

  private static Reader as(ColumnType type, Family expected, Reader reader) {
    Tokens.require(type.family() == expected);
    return reader;
  }
}
