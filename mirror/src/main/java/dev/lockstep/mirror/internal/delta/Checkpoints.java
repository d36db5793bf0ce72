package dev.lockstep.mirror.internal.delta;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.lockstep.mirror.internal.image.PlainFile;
import dev.lockstep.table.internal.parquet.DataFileReader;
import dev.lockstep.table.internal.storage.Storage;
import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericMapData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** Delta's checkpoints: a state's actions as the rows of a Parquet file. */
final class Checkpoints {
  private static final JsonNodeFactory JSON = JsonNodeFactory.instance;
  private static final String VECTOR =
      "ROW<storageType STRING, pathOrInlineDv STRING, `offset` INT, sizeInBytes INT, `cardinality`"
          + " BIGINT>";
  private static final PlainFile FILE =
      new PlainFile(
          """
          ROW<
            txn ROW<appId STRING, version BIGINT, lastUpdated BIGINT>,
            `add` ROW<path STRING, partitionValues MAP<STRING, STRING>, size BIGINT,
              modificationTime BIGINT, dataChange BOOLEAN, stats STRING, deletionVector %1$s>,
            remove ROW<path STRING, deletionTimestamp BIGINT, dataChange BOOLEAN, deletionVector %1$s>,
            metaData ROW<id STRING, name STRING, description STRING,
              format ROW<provider STRING, options MAP<STRING, STRING>>, schemaString STRING,
              partitionColumns ARRAY<STRING>, configuration MAP<STRING, STRING>, createdTime BIGINT>,
            protocol ROW<minReaderVersion INT, minWriterVersion INT,
              readerFeatures ARRAY<STRING>, writerFeatures ARRAY<STRING>>>
          """
              .formatted(VECTOR)
              .replaceAll("\\s+", " "));

  private Checkpoints() {}

  /** Returns how many actions it has. */
  static long write(Storage storage, String path, DeltaState state) throws IOException {
    return FILE.write(
            storage,
            path,
            state
                .actions()
                .map(action -> (RowData) requireNonNull(toValue(action, FILE.rowType())))
                .iterator())
        .rows();
  }

  static DeltaState read(Storage storage, String path) throws IOException {
    DeltaState state = new DeltaState();
    DataFileReader reader = DataFileReader.withoutTombstones(storage, path, FILE.schema());
    while (reader.advance()) {
      reader.complete();
      state.apply(toJson(reader.row(), FILE.rowType()));
    }
    return state;
  }

  private static @Nullable Object toValue(JsonNode json, LogicalType type) {
    if (json.isMissingNode() || json.isNull()) {
      return null;
    }
    return switch (type.getTypeRoot()) {
      case BOOLEAN -> json.asBoolean();
      case INTEGER -> json.asInt();
      case BIGINT -> json.asLong();
      case ARRAY ->
          new GenericArrayData(
              json.valueStream().map(text -> StringData.fromString(text.asText())).toArray());
      case MAP ->
          new GenericMapData(
              json.propertyStream()
                  .collect(
                      toMap(
                          entry -> StringData.fromString(entry.getKey()),
                          entry -> StringData.fromString(entry.getValue().asText()))));
      case ROW ->
          GenericRowData.of(
              ((RowType) type)
                  .getFields().stream()
                      .map(field -> toValue(json.path(field.getName()), field.getType()))
                      .toArray());
      default -> StringData.fromString(json.asText());
    };
  }

  private static JsonNode toJson(Object value, LogicalType type) {
    return switch (type.getTypeRoot()) {
      case BOOLEAN -> JSON.booleanNode((boolean) value);
      case INTEGER -> JSON.numberNode((int) value);
      case BIGINT -> JSON.numberNode((long) value);
      case ARRAY -> {
        ArrayNode array = JSON.arrayNode();
        IntStream.range(0, ((ArrayData) value).size())
            .forEach(i -> array.add(((ArrayData) value).getString(i).toString()));
        yield array;
      }
      case MAP -> {
        MapData map = (MapData) value;
        ObjectNode object = JSON.objectNode();
        IntStream.range(0, map.size())
            .forEach(
                i ->
                    object.put(
                        map.keyArray().getString(i).toString(),
                        map.valueArray().getString(i).toString()));
        yield object;
      }
      case ROW -> {
        ObjectNode object = JSON.objectNode();
        List<RowType.RowField> fields = ((RowType) type).getFields();
        for (int i = 0; i < fields.size(); i++) {
          Object inner =
              RowData.createFieldGetter(fields.get(i).getType(), i).getFieldOrNull((RowData) value);
          if (inner != null) {
            object.set(fields.get(i).getName(), toJson(inner, fields.get(i).getType()));
          }
        }
        yield object;
      }
      default -> JSON.textNode(value.toString());
    };
  }
}
