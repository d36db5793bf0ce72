package dev.lockstep.sink.internal.cdc;

import dev.lockstep.table.internal.row.ByteSink;
import dev.lockstep.table.internal.row.KeyEncoder;
import dev.lockstep.table.internal.row.ValueEncoder;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.apache.flink.cdc.common.data.RecordData;
import org.apache.flink.cdc.common.event.DataChangeEvent;
import org.apache.flink.cdc.common.event.TableId;
import org.apache.flink.cdc.common.function.HashFunction;
import org.apache.flink.cdc.common.function.HashFunctionProvider;
import org.apache.flink.cdc.common.schema.Schema;
import org.apache.flink.cdc.common.types.DataType;
import org.apache.flink.table.data.GenericRowData;
import org.jspecify.annotations.Nullable;

/**
 * Sends all changes of a key to one subtask, by the key's stored encoding. Unlike Flink CDC's own
 * hash, that takes bytes by their content, and stays the same when a key's type widens.
 */
record KeyHash(PipelineOptions options) implements HashFunctionProvider<DataChangeEvent> {
  private static final int RANGE = 1 << 30;

  @Override
  public HashFunction<DataChangeEvent> getHashFunction(@Nullable TableId table, Schema schema) {
    // Flink CDC loses track of a key column that is renamed. That change orders the rows around it.
    boolean keyIsKnown = schema.getColumnNames().containsAll(schema.primaryKeys());
    if (schema.primaryKeys().isEmpty() || !keyIsKnown || byTable()) {
      return event -> event.tableId().identifier().hashCode() & (RANGE - 1);
    }
    Key key = new Key(schema);
    return event -> hash(key.of(event.after() != null ? event.after() : event.before()));
  }

  /** Whether two keys of a table reach the same one of so many subtasks. */
  boolean keepsTogether(ByteSink key, ByteSink other, int subtasks) {
    return byTable() || hash(key) % subtasks == hash(other) % subtasks;
  }

  private boolean byTable() {
    return options.all().get(PipelineOptions.DISTRIBUTE_BY) == PipelineOptions.Distribution.TABLE;
  }

  private static int hash(ByteSink key) {
    return KeyEncoder.bucketOf(key, RANGE);
  }

  /** Encodes the key of a table's records. */
  static final class Key {
    private final List<Function<RecordData, @Nullable Object>> getters = new ArrayList<>();
    private final List<ValueEncoder> encoders = new ArrayList<>();

    Key(Schema schema) {
      for (String column : schema.primaryKeys()) {
        int position = schema.getColumnNames().indexOf(column);
        DataType type = schema.getColumnDataTypes().get(position);
        getters.add(EventValues.getter(type, position));
        encoders.add(ValueEncoder.of(EventValues.typeOf(type)));
      }
    }

    /** A null is left out, and refused later by name. */
    ByteSink of(RecordData record) {
      ByteSink key = new ByteSink();
      for (int i = 0; i < getters.size(); i++) {
        Object value = getters.get(i).apply(record);
        if (value != null) {
          encoders.get(i).encode(GenericRowData.of(value), 0, key);
        }
      }
      return key;
    }
  }
}
