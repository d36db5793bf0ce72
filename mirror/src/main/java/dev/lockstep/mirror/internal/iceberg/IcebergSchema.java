package dev.lockstep.mirror.internal.iceberg;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.lockstep.mirror.internal.image.Image;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.config.PartitionUnit;
import dev.lockstep.table.internal.parquet.FileProfile;
import dev.lockstep.table.internal.row.Timestamps;
import dev.lockstep.table.internal.schema.ColumnTypes;
import dev.lockstep.table.internal.schema.Field;
import dev.lockstep.table.internal.schema.InitialValues;
import dev.lockstep.table.internal.schema.Schema;
import java.nio.ByteBuffer;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.PartitionSpecParser;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/** A table's schema and values in Iceberg's terms. Fields keep their ids. */
final class IcebergSchema {
  private static final int FIRST_PARTITION_ID = 1000;

  /** A column has another partition field for each unit that has divided it. */
  private static final int IDS_PER_UNIT = 1_000_000;

  final org.apache.iceberg.Schema schema;
  final PartitionSpec spec;

  /** Not those of floating-point types, since a partition's files may hold both 0 and -0. */
  final List<Field> partition;

  private final int formatVersion;

  IcebergSchema(Image image, int formatVersion) {
    this.formatVersion = formatVersion;
    Schema ours = image.schema();
    boolean identifies = ours.key().stream().map(ours::field).noneMatch(IcebergSchema::isFloating);
    try {
      schema =
          new org.apache.iceberg.Schema(
              ours.fields().stream().map(field -> column(image, field)).toList(),
              identifies ? Set.copyOf(ours.key()) : Set.of());
    } catch (ValidationException e) {
      throw new LockstepException(e.getMessage() + ". Rename one of them.", e);
    }
    partition =
        ours.partition().stream().map(ours::field).filter(field -> !isFloating(field)).toList();
    ObjectNode json = JsonNodeFactory.instance.objectNode().put("spec-id", 0);
    ArrayNode fields = json.putArray("fields");
    partition.forEach(
        field -> fields.addObject().put("source-id", field.id()).setAll(transformOf(ours, field)));
    spec = PartitionSpecParser.fromJson(schema, json.toString());
  }

  private static ObjectNode transformOf(Schema ours, Field field) {
    PartitionUnit unit = ours.isDivided(field.id()) ? ours.unit() : null;
    String name = field.name();
    while (unit != null && ours.field(name).isPresent()) {
      name += "_" + unit;
    }
    int units = unit == null ? 0 : 1 + List.of(PartitionUnit.values()).indexOf(unit);
    return JsonNodeFactory.instance
        .objectNode()
        .put("name", name)
        .put("transform", unit == null ? "identity" : unit.toString())
        .put("field-id", FIRST_PARTITION_ID + units * IDS_PER_UNIT + field.id());
  }

  /** Iceberg reads every narrower type right, but has defaults only from format 3 on. */
  boolean misreads(FileProfile file, Field field) {
    return field.initial() != null && !file.has(field) && !hasDefault(field);
  }

  /** Iceberg cannot load a table with a partition field that is named after another column. */
  boolean admits(PartitionSpec older) {
    return older.fields().stream()
        .allMatch(
            field -> {
              Types.NestedField namesake = schema.findField(field.name());
              return namesake == null
                  || (namesake.fieldId() == field.sourceId() && field.transform().isIdentity());
            });
  }

  /** From Flink's internal form to Iceberg's. */
  static Object valueOf(Object value, LogicalType type) {
    return switch (type.getTypeRoot()) {
      case TINYINT, SMALLINT -> ((Number) value).intValue();
      case CHAR, VARCHAR -> value.toString();
      case BINARY, VARBINARY -> ByteBuffer.wrap((byte[]) value);
      case DECIMAL -> ((DecimalData) value).toBigDecimal();
      case TIME_WITHOUT_TIME_ZONE -> (int) value * 1000L;
      case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
          Timestamps.toUnits((TimestampData) value, Timestamps.unitsPerMilli(type));
      default -> value;
    };
  }

  private Types.NestedField column(Image image, Field field) {
    Type type = typeOf(field, field.type(), field.nestedIds().iterator());
    // A tombstone has nulls outside its key, and a reader may decode it before it drops it.
    Types.NestedField.Builder column =
        Types.NestedField.builder()
            .withId(field.id())
            .withName(field.name())
            .ofType(type)
            .isOptional(!image.schema().key().contains(field.id()));
    image.commentOn(field).ifPresent(column::withDoc);
    if (hasDefault(field)) {
      column.withInitialDefault(
          Expressions.lit(
              valueOf(
                  InitialValues.parse(requireNonNull(field.initial()), field.type()),
                  field.type())));
    }
    return column.build();
  }

  /** Iceberg has no literal for an array or for NaN, and its readers differ on the other types. */
  private boolean hasDefault(Field field) {
    return formatVersion >= 3
        && field.initial() != null
        && (field
                .type()
                .isAnyOf(LogicalTypeFamily.EXACT_NUMERIC, LogicalTypeFamily.CHARACTER_STRING)
            || field.type().isAnyOf(LogicalTypeRoot.BOOLEAN, LogicalTypeRoot.DATE));
  }

  private Type typeOf(Field column, LogicalType type, Iterator<Integer> ids) {
    List<LogicalType> inner = ColumnTypes.children(type);
    return switch (type.getTypeRoot()) {
      case BOOLEAN -> Types.BooleanType.get();
      case TINYINT, SMALLINT, INTEGER, INTERVAL_YEAR_MONTH -> Types.IntegerType.get();
      case BIGINT, INTERVAL_DAY_TIME -> Types.LongType.get();
      case FLOAT -> Types.FloatType.get();
      case DOUBLE -> Types.DoubleType.get();
      case DECIMAL ->
          Types.DecimalType.of(
              ((DecimalType) type).getPrecision(), ((DecimalType) type).getScale());
      case CHAR, VARCHAR -> Types.StringType.get();
      case BINARY, VARBINARY -> Types.BinaryType.get();
      case DATE -> Types.DateType.get();
      case TIME_WITHOUT_TIME_ZONE -> Types.TimeType.get();
      case TIMESTAMP_WITHOUT_TIME_ZONE ->
          isNanos(column, type)
              ? Types.TimestampNanoType.withoutZone()
              : Types.TimestampType.withoutZone();
      case TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
          isNanos(column, type)
              ? Types.TimestampNanoType.withZone()
              : Types.TimestampType.withZone();
      case ARRAY -> Types.ListType.ofOptional(ids.next(), typeOf(column, inner.get(0), ids));
      case MAP, MULTISET -> {
        int keyId = ids.next();
        Type key = typeOf(column, inner.get(0), ids);
        yield Types.MapType.ofOptional(keyId, ids.next(), key, typeOf(column, inner.get(1), ids));
      }
      default ->
          Types.StructType.of(
              ((RowType) type)
                  .getFields().stream()
                      .map(
                          field ->
                              Types.NestedField.optional(
                                  ids.next(),
                                  field.getName(),
                                  typeOf(column, field.getType(), ids)))
                      .toList());
    };
  }

  private boolean isNanos(Field column, LogicalType timestamp) {
    if (ColumnTypes.isStoredAsNanos(timestamp) && formatVersion < 3) {
      throw new LockstepException(
          "column '%s' has nanoseconds, which Iceberg has only from format 3 on. Set 'mirror.iceberg.format-version' to 3, or use a precision of 6."
              .formatted(column.name()));
    }
    return ColumnTypes.isStoredAsNanos(timestamp);
  }

  private static boolean isFloating(Field field) {
    return field.type().is(LogicalTypeFamily.APPROXIMATE_NUMERIC);
  }
}
