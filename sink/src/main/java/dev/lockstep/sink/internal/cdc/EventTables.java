package dev.lockstep.sink.internal.cdc;

import dev.lockstep.committer.internal.publish.Binding;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.storage.StoredJson;
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.api.common.state.BroadcastState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.OperatorStateStore;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.cdc.common.event.TableId;
import org.apache.flink.cdc.common.schema.Schema;
import org.apache.flink.cdc.runtime.serializer.TableIdSerializer;
import org.apache.flink.cdc.runtime.serializer.schema.SchemaSerializer;
import org.jspecify.annotations.Nullable;

/**
 * The tables that an {@link EventRouter} knows. Every subtask sees every schema change, so they are
 * broadcast state, which a new subtask gets too.
 */
final class EventTables {
  private final BroadcastState<TableId, Schema> schemas;
  private final BroadcastState<TableId, byte[]> bindings;
  private final Map<TableName, TableId> names = new HashMap<>();

  EventTables(OperatorStateStore store) throws Exception {
    schemas =
        store.getBroadcastState(
            new MapStateDescriptor<>(
                "schemas", TableIdSerializer.INSTANCE, SchemaSerializer.INSTANCE));
    bindings =
        store.getBroadcastState(
            new MapStateDescriptor<>(
                "bindings", TableIdSerializer.INSTANCE, BytePrimitiveArraySerializer.INSTANCE));
    bindings.immutableEntries().forEach(known -> claimName(known.getKey()));
  }

  /** Null for a table that is unknown or was dropped. */
  @Nullable Schema schemaOf(TableId id) throws Exception {
    return schemas.get(id);
  }

  /** Null for a table that is unknown. */
  @Nullable Binding bindingOf(TableId id) throws Exception {
    byte[] stored = bindings.get(id);
    return stored == null ? null : StoredJson.decode(stored, Binding.class, "The job's state");
  }

  void put(TableId id, EventTable table) throws Exception {
    schemas.put(id, table.schema);
    bindings.put(id, StoredJson.encode(table.binding));
  }

  void drop(TableId id, EventTable table) throws Exception {
    schemas.remove(id);
    bindings.put(id, StoredJson.encode(table.binding.emptied()));
  }

  void claimName(TableId id) {
    TableName name = EventTable.nameOf(id);
    TableId holder = names.computeIfAbsent(name, unused -> id);
    if (!holder.equals(id)) {
      throw new LockstepException(
          "Both %s and %s would be the lake table %s. Add a route that merges them or tells them apart."
              .formatted(holder, id, name));
    }
  }
}
