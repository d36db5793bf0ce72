package dev.lockstep.kafka.internal;

import dev.lockstep.source.internal.connector.SourceTable;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableName;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.VarCharType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;

/** Gives events that have no schema the types of their table in the lake. */
final class LakeSchemas {
  private static final String OR_SCHEMAS =
      "or set value.converter.schemas.enable=true on the connector.";

  private final Debezium debezium;

  LakeSchemas(Debezium debezium) {
    this.debezium = debezium;
  }

  /** Refuses a column that is copied and that the lake lacks. */
  List<Layout.Field> fieldsOf(
      TableName table, String connector, List<String> names, List<String> key) throws IOException {
    RowType lake =
        debezium
            .lake()
            .of(table)
            .orElseThrow(
                () ->
                    new LockstepException(
                        "The events of %s have no schemas, and the lake has no table to take their types from. Create it, %s"
                            .formatted(table, OR_SCHEMAS)));
    List<Layout.Field> fields = new ArrayList<>();
    for (String name : names) {
      int position = lake.getFieldIndex(name);
      LogicalType type =
          position < 0 ? VarCharType.STRING_TYPE : lake.getTypeAt(position).copy(true);
      fields.add(
          new Layout.Field(
              name, type.asSummaryString(), type, encodingOf(table, connector, type), true, null));
    }
    SourceTable described = new Layout(table, connector, fields, key, false).describe(null);
    for (SourceTable.Column column : debezium.selection().columnsOf(described)) {
      if (lake.getFieldIndex(column.name()) < 0) {
        throw new LockstepException(
            "The events of %s have no schemas, and its table in the lake has no column '%s' to take a type from. Add that, %s"
                .formatted(table, column.name(), OR_SCHEMAS));
      }
    }
    return fields;
  }

  private Encoding encodingOf(TableName table, String connector, LogicalType type) {
    return switch (type.getTypeRoot()) {
      case DECIMAL -> decimals(table, (DecimalType) type);
      case DATE -> new Encoding.Date();
      case TIME_WITHOUT_TIME_ZONE ->
          new Encoding.Time(
              Layout.MYSQL.contains(connector) ? TimeUnit.MICROSECONDS : unitOf(type));
      case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
          new Encoding.Timestamp(unitOf(type));
      case ARRAY ->
          new Encoding.Array(encodingOf(table, connector, ((ArrayType) type).getElementType()));
      default -> new Encoding.Plain();
    };
  }

  /** The text 1234 is a number, and also three bytes in base64. */
  private Encoding decimals(TableName table, DecimalType type) {
    Debezium.DecimalMode mode = debezium.decimalMode();
    if (mode == null) {
      throw new LockstepException(
          "The events of %s have no schemas, so they do not say how a DECIMAL is written. Give the source the connector's '%s', which is precise unless it was set, %s"
              .formatted(table, Debezium.DECIMAL_MODE.key(), OR_SCHEMAS));
    }
    return mode == Debezium.DecimalMode.PRECISE
        ? new Encoding.Decimal(type.getScale())
        : new Encoding.Plain();
  }

  /** Debezium counts in the coarsest unit that holds a column's digits. */
  private static TimeUnit unitOf(LogicalType type) {
    int digits = LogicalTypeChecks.getPrecision(type);
    return digits <= 3
        ? TimeUnit.MILLISECONDS
        : digits <= 6 ? TimeUnit.MICROSECONDS : TimeUnit.NANOSECONDS;
  }
}
