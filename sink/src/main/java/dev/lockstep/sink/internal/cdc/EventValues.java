package dev.lockstep.sink.internal.cdc;

import dev.lockstep.table.LockstepException;
import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.apache.flink.cdc.common.data.ArrayData;
import org.apache.flink.cdc.common.data.DateData;
import org.apache.flink.cdc.common.data.LocalZonedTimestampData;
import org.apache.flink.cdc.common.data.MapData;
import org.apache.flink.cdc.common.data.RecordData;
import org.apache.flink.cdc.common.data.TimeData;
import org.apache.flink.cdc.common.data.ZonedTimestampData;
import org.apache.flink.cdc.common.types.DataType;
import org.apache.flink.cdc.common.types.utils.DataTypeUtils;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.LocalZonedTimestampType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.MapType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.TimeType;
import org.apache.flink.table.types.logical.VarBinaryType;
import org.apache.flink.table.types.logical.VarCharType;
import org.jspecify.annotations.Nullable;

/** Flink CDC's types and values as Flink's own. */
final class EventValues {
  private EventValues() {}

  /** Nothing is NOT NULL or of a limited length: the source has seen to that, and may lift it. */
  static LogicalType typeOf(DataType type) {
    List<LogicalType> children = type.getChildren().stream().map(EventValues::typeOf).toList();
    return switch (type.getTypeRoot()) {
      case CHAR, VARCHAR -> VarCharType.STRING_TYPE;
      case BINARY, VARBINARY -> new VarBinaryType(VarBinaryType.MAX_LENGTH);
      case TIMESTAMP_WITH_TIME_ZONE ->
          new LocalZonedTimestampType(
              ((org.apache.flink.cdc.common.types.ZonedTimestampType) type).getPrecision());
      case TIME_WITHOUT_TIME_ZONE -> new TimeType(3);
      case ARRAY -> new ArrayType(children.get(0));
      case MAP -> new MapType(children.get(0), children.get(1));
      case ROW ->
          RowType.of(
              children.toArray(LogicalType[]::new),
              ((org.apache.flink.cdc.common.types.RowType) type)
                  .getFieldNames()
                  .toArray(String[]::new));
      case VARIANT ->
          throw new LockstepException(
              "Lockstep cannot store the type VARIANT. Cast the column to STRING in a transform.");
      default -> DataTypeUtils.toFlinkDataType(type).getLogicalType().copy(true);
    };
  }

  static Function<RecordData, GenericRowData> rowConverter(List<DataType> types) {
    List<Function<RecordData, @Nullable Object>> getters =
        IntStream.range(0, types.size()).mapToObj(i -> getter(types.get(i), i)).toList();
    return record -> {
      GenericRowData row = new GenericRowData(getters.size());
      for (int i = 0; i < getters.size(); i++) {
        row.setField(i, getters.get(i).apply(record));
      }
      return row;
    };
  }

  static Function<RecordData, @Nullable Object> getter(DataType type, int position) {
    RecordData.FieldGetter getter = RecordData.createFieldGetter(type, position);
    UnaryOperator<Object> converter = converter(type);
    return record ->
        record.isNullAt(position) ? null : converter.apply(getter.getFieldOrNull(record));
  }

  private static UnaryOperator<Object> converter(DataType type) {
    return switch (type.getTypeRoot()) {
      case ARRAY -> {
        Function<ArrayData, GenericArrayData> elements = arrayConverter(type.getChildren().get(0));
        yield value -> elements.apply((ArrayData) value);
      }
      case MAP -> mapConverter(type.getChildren().get(0), type.getChildren().get(1));
      case ROW -> {
        Function<RecordData, GenericRowData> fields = rowConverter(type.getChildren());
        yield value -> fields.apply((RecordData) value);
      }
      default -> EventValues::scalar;
    };
  }

  private static Function<ArrayData, GenericArrayData> arrayConverter(DataType element) {
    ArrayData.ElementGetter getter = ArrayData.createElementGetter(element);
    UnaryOperator<Object> converter = converter(element);
    return array -> {
      Object[] values = new Object[array.size()];
      for (int i = 0; i < values.length; i++) {
        if (!array.isNullAt(i)) {
          values[i] = converter.apply(getter.getElementOrNull(array, i));
        }
      }
      return new GenericArrayData(values);
    };
  }

  private static UnaryOperator<Object> mapConverter(DataType key, DataType value) {
    var keys = arrayConverter(key);
    var values = arrayConverter(value);
    return given -> {
      var map = (MapData) given;
      return new Entries(keys.apply(map.keyArray()), values.apply(map.valueArray()));
    };
  }

  private record Entries(GenericArrayData keyArray, GenericArrayData valueArray)
      implements org.apache.flink.table.data.MapData {
    @Override
    public int size() {
      return keyArray.size();
    }
  }

  private static Object scalar(Object value) {
    if (value instanceof org.apache.flink.cdc.common.data.StringData text) {
      return StringData.fromBytes(text.toBytes());
    } else if (value instanceof org.apache.flink.cdc.common.data.DecimalData number) {
      return DecimalData.fromUnscaledBytes(
          number.toUnscaledBytes(), number.precision(), number.scale());
    } else if (value instanceof org.apache.flink.cdc.common.data.TimestampData time) {
      return TimestampData.fromEpochMillis(time.getMillisecond(), time.getNanoOfMillisecond());
    } else if (value instanceof LocalZonedTimestampData time) {
      return TimestampData.fromInstant(time.toInstant());
    } else if (value instanceof ZonedTimestampData time) {
      return TimestampData.fromInstant(time.toInstant());
    } else if (value instanceof DateData date) {
      return date.toEpochDay();
    }
    return value instanceof TimeData time ? time.toMillisOfDay() : value;
  }
}
