package dev.lockstep.sink.internal.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.sink.Change;
import dev.lockstep.sink.internal.Failures;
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
          Change.Kind.POSITION);

  private record Known(byte[] stored, RowEncoder rows) {}

  private transient @Nullable Map<TableDefinition, Known> written;
  private transient @Nullable Map<ByteBuffer, TableDefinition> read;

  @Override
  public ChangeSerializer duplicate() {
    return new ChangeSerializer();
  }

  @Override
  public void serialize(Change change, DataOutputView target) throws IOException {
    target.writeByte(KINDS.indexOf(change.kind()));
    if (change.kind() == Change.Kind.POSITION) {
      writeBytes(change.logPosition().getBytes(UTF_8), target);
      target.writeLong(change.logTime().toEpochMilli());
      return;
    }
    Known table = known(change.table());
    writeBytes(table.stored, target);
    if (change.kind() == Change.Kind.ROW) {
      Failures.guard(
          () -> {
            BinaryRowData row = table.rows.encode(change.rowData());
            writeBytes(
                BinarySegmentUtils.copyToBytes(
                    row.getSegments(), row.getOffset(), row.getSizeInBytes()),
                target);
          });
    }
  }

  @Override
  public Change deserialize(DataInputView source) throws IOException {
    Change.Kind kind = KINDS.get(source.readByte());
    byte[] subject = readBytes(source);
    return switch (kind) {
      case ROW -> readRow(definition(subject), source);
      case CREATE -> Change.create(definition(subject));
      case TRUNCATE -> Change.truncate(definition(subject));
      case HOLD_TO_REPLACE -> Change.holdToReplace(definition(subject));
      case HOLD_TO_JOIN -> Change.holdToJoin(definition(subject));
      case RELEASE -> Change.release(definition(subject));
      case POSITION ->
          Change.position(new String(subject, UTF_8), Instant.ofEpochMilli(source.readLong()));
    };
  }

  private static Change readRow(TableDefinition table, DataInputView source) throws IOException {
    byte[] bytes = readBytes(source);
    BinaryRowData row = new BinaryRowData(table.rowType().getFieldCount());
    row.pointTo(MemorySegmentFactory.wrap(bytes), 0, bytes.length);
    return Change.row(table, row);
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
