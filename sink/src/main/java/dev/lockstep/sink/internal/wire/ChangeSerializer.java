package dev.lockstep.sink.internal.wire;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.lockstep.sink.Change;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.internal.row.RowEncoder;
import dev.lockstep.table.internal.schema.StoredDefinition;
import dev.lockstep.table.internal.storage.StoredJson;
import java.io.IOException;
import java.lang.reflect.Type;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.typeinfo.TypeInfoFactory;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeutils.SimpleTypeSerializerSnapshot;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshot;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.binary.BinarySegmentUtils;
import org.jspecify.annotations.Nullable;

/**
 * Carries changes between a user's operators. Each record repeats its table's definition, so a
 * stream is fastest when it goes from where its changes are made straight into the sink.
 */
public final class ChangeSerializer extends ImmutableSerializer<Change> {
  private static final long serialVersionUID = 1L;

  /** The position of a kind here is its stored code. */
  private static final List<Change.Kind> KINDS =
      List.of(
          Change.Kind.ROW,
          Change.Kind.CREATE,
          Change.Kind.TRUNCATE,
          Change.Kind.HOLD_TO_REPLACE,
          Change.Kind.HOLD_TO_JOIN,
          Change.Kind.RELEASE,
          Change.Kind.POSITION,
          Change.Kind.PARTIAL_ROW,
          Change.Kind.COPIED_ROW,
          Change.Kind.ALTER,
          Change.Kind.DROP,
          Change.Kind.ABANDON,
          Change.Kind.STATUS,
          Change.Kind.STATE,
          Change.Kind.RESUME,
          Change.Kind.TRUNCATE_SHARD,
          Change.Kind.ABANDON_SHARD);

  private record Known(byte[] stored, RowEncoder rows) {}

  private transient @Nullable Map<TableDefinition, Known> written;
  private transient @Nullable Map<ByteBuffer, TableDefinition> read;

  @Override
  public ChangeSerializer duplicate() {
    return new ChangeSerializer();
  }

  @Override
  public void serialize(Change change, DataOutputView target) throws IOException {
    Change.Kind kind = change.kind();
    target.writeByte(KINDS.indexOf(kind));
    if (kind == Change.Kind.POSITION) {
      writeBytes(change.logPosition().getBytes(UTF_8), target);
      target.writeLong(change.logTime().toEpochMilli());
      return;
    }
    if (hasTable(kind)) {
      writeBytes(known(change.table()).stored, target);
    }
    if (hasRow(kind)) {
      Failures.guard(
          () -> {
            BinaryRowData row = known(change.table()).rows.encode(change.rowData());
            writeBytes(
                BinarySegmentUtils.copyToBytes(
                    row.getSegments(), row.getOffset(), row.getSizeInBytes()),
                target);
          });
    }
    if (hasDetail(kind)) {
      writeBytes(StoredJson.encode(requireNonNull(change.detail())), target);
    }
  }

  @Override
  public Change deserialize(DataInputView source) throws IOException {
    Change.Kind kind = KINDS.get(source.readByte());
    if (kind == Change.Kind.POSITION) {
      return Change.position(
          new String(readBytes(source), UTF_8), Instant.ofEpochMilli(source.readLong()));
    }
    TableDefinition table = hasTable(kind) ? definition(readBytes(source)) : null;
    RowData row = hasRow(kind) ? readRow(requireNonNull(table), source) : null;
    return new Change(
        kind,
        table,
        row,
        hasDetail(kind) ? StoredJson.decode(readBytes(source), Detail.class, "A change") : null);
  }

  private static boolean hasTable(Change.Kind kind) {
    return switch (kind) {
      case POSITION, DROP, ABANDON, STATUS, STATE, RESUME -> false;
      default -> true;
    };
  }

  private static boolean hasRow(Change.Kind kind) {
    return kind == Change.Kind.ROW
        || kind == Change.Kind.PARTIAL_ROW
        || kind == Change.Kind.COPIED_ROW;
  }

  private static boolean hasDetail(Change.Kind kind) {
    return switch (kind) {
      case PARTIAL_ROW, ALTER, TRUNCATE_SHARD, ABANDON_SHARD -> true;
      default -> !hasTable(kind);
    };
  }

  private static RowData readRow(TableDefinition table, DataInputView source) throws IOException {
    byte[] bytes = readBytes(source);
    BinaryRowData row = new BinaryRowData(table.rowType().getFieldCount());
    row.pointTo(MemorySegmentFactory.wrap(bytes), 0, bytes.length);
    return row;
  }

  private Known known(TableDefinition table) throws IOException {
    if (written == null) {
      written = new HashMap<>();
    }
    Known known = written.get(table);
    if (known == null) {
      known = new Known(StoredJson.encode(StoredDefinition.of(table)), new RowEncoder(table));
      written.put(table, known);
    }
    return known;
  }

  private TableDefinition definition(byte[] stored) {
    if (read == null) {
      read = new HashMap<>();
    }
    return read.computeIfAbsent(
        ByteBuffer.wrap(stored),
        unused -> StoredJson.decode(stored, StoredDefinition.class, "A change").toDefinition());
  }

  @Override
  public TypeSerializerSnapshot<Change> snapshotConfiguration() {
    return new Version();
  }

  /** Names this serializer in a savepoint. */
  public static final class Version extends SimpleTypeSerializerSnapshot<Change> {
    public Version() {
      super(ChangeSerializer::new);
    }
  }

  /** How Flink finds this serializer. */
  public static final class Types extends TypeInfoFactory<Change> {
    @Override
    public TypeInformation<Change> createTypeInfo(
        Type type, Map<String, TypeInformation<?>> parameters) {
      return new WireType<>(Change.class, new ChangeSerializer());
    }
  }
}
