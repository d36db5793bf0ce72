package dev.lockstep.mirror.internal.delta;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.lockstep.mirror.internal.image.Image;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.parquet.FileProfile;
import dev.lockstep.table.internal.schema.ColumnTypes;
import dev.lockstep.table.internal.schema.Field;
import dev.lockstep.table.internal.schema.Schema;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;

/** A table's schema in Delta's terms, with its columns mapped by physical name. */
final class DeltaSchema {
  private static final JsonNodeFactory JSON = JsonNodeFactory.instance;

  private DeltaSchema() {}

  /** Delta has no default for older files, and not all its readers widen types. */
  static boolean misreads(FileProfile file, Field field) {
    return file.has(field) ? file.hasNarrower(field) : field.initial() != null;
  }

  static String of(Image image) {
    List<ObjectNode> columns = new ArrayList<>();
    for (Field field : image.schema().fields()) {
      ObjectNode column =
          field(
              field.id(),
              field.name(),
              field.physicalName(),
              typeOf(field, field.type(), field.nestedIds().iterator()));
      // A tombstone has nulls outside its key, and a reader may decode it before it drops it.
      column.put("nullable", !image.schema().key().contains(field.id()));
      image
          .commentOn(field)
          .ifPresent(comment -> column.withObjectProperty("metadata").put("comment", comment));
      columns.add(column);
    }
    return struct(columns).toString();
  }

  static int highestId(Schema schema) {
    return schema.fields().stream()
        .mapToInt(field -> field.id() + field.nestedIds().size())
        .max()
        .orElse(0);
  }

  private static JsonNode typeOf(Field column, LogicalType type, Iterator<Integer> ids) {
    List<LogicalType> inner = ColumnTypes.children(type);
    return switch (type.getTypeRoot()) {
      case ARRAY ->
          JSON.objectNode()
              .put("type", "array")
              .put("containsNull", true)
              .set("elementType", unnamed(column, inner.get(0), ids));
      case MAP, MULTISET ->
          JSON.objectNode()
              .put("type", "map")
              .put("valueContainsNull", true)
              .<ObjectNode>set("keyType", unnamed(column, inner.get(0), ids))
              .set("valueType", unnamed(column, inner.get(1), ids));
      case ROW ->
          struct(
              ((RowType) type)
                  .getFields().stream()
                      .map(
                          field ->
                              field(
                                  ids.next(),
                                  field.getName(),
                                  field.getName(),
                                  typeOf(column, field.getType(), ids)))
                      .toList());
      default -> TextNode.valueOf(scalar(column, type));
    };
  }

  /** An element, a key or a value has an id in the files, but none in Delta. */
  private static JsonNode unnamed(Field column, LogicalType type, Iterator<Integer> ids) {
    ids.next();
    return typeOf(column, type, ids);
  }

  private static String scalar(Field column, LogicalType type) {
    return switch (type.getTypeRoot()) {
      case BOOLEAN -> "boolean";
      case TINYINT -> "byte";
      case SMALLINT -> "short";
      case INTEGER, INTERVAL_YEAR_MONTH -> "integer";
      case BIGINT, INTERVAL_DAY_TIME, TIME_WITHOUT_TIME_ZONE -> "long";
      case FLOAT -> "float";
      case DOUBLE -> "double";
      case DECIMAL ->
          "decimal("
              + ((DecimalType) type).getPrecision()
              + ","
              + ((DecimalType) type).getScale()
              + ")";
      case CHAR, VARCHAR -> "string";
      case BINARY, VARBINARY -> "binary";
      case DATE -> "date";
      case TIMESTAMP_WITHOUT_TIME_ZONE -> inMicros(column, type, "timestamp_ntz");
      case TIMESTAMP_WITH_LOCAL_TIME_ZONE -> inMicros(column, type, "timestamp");
      default -> throw new IllegalArgumentException("Not a scalar type: " + type);
    };
  }

  private static String inMicros(Field column, LogicalType type, String name) {
    if (ColumnTypes.isStoredAsNanos(type)) {
      throw new LockstepException(
          "column '%s' has nanoseconds, which Delta lacks. Use a precision of 6."
              .formatted(column.name()));
    }
    return name;
  }

  private static ObjectNode field(int id, String name, String physicalName, JsonNode type) {
    ObjectNode field = JSON.objectNode().put("name", name).put("nullable", true).set("type", type);
    field
        .putObject("metadata")
        .put("delta.columnMapping.id", id)
        .put("delta.columnMapping.physicalName", physicalName);
    return field;
  }

  private static ObjectNode struct(List<ObjectNode> fields) {
    Map<String, String> names = new HashMap<>();
    for (ObjectNode field : fields) {
      String name = field.path("name").asText();
      String twin = names.put(name.toLowerCase(Locale.ROOT), name);
      if (twin != null) {
        throw new LockstepException(
            "Delta cannot tell the names '%s' and '%s' apart. Rename one.".formatted(twin, name));
      }
    }
    ObjectNode struct = JSON.objectNode().put("type", "struct");
    struct.putArray("fields").addAll(fields);
    return struct;
  }
}
