package dev.lockstep.kafka.internal;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterators;
import com.google.common.primitives.Bytes;
import com.google.common.primitives.Longs;
import dev.lockstep.source.internal.connector.OneTimeCipher;
import dev.lockstep.source.internal.connector.Store;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.jspecify.annotations.Nullable;

/** Events on disk. They are encrypted, since they hold the columns that a transform withholds. */
@SuppressWarnings("EnumOrdinal") // They do not outlive the process.
final class SpilledEvents implements AutoCloseable {
  private final Store.Space space;
  private final OneTimeCipher cipher = new OneTimeCipher();
  private final List<Layout> layouts = new ArrayList<>();
  private final IdentityHashMap<Layout, Integer> layoutNumbers = new IdentityHashMap<>();
  private final DataOutputSerializer out = new DataOutputSerializer(1024);
  private long written;

  SpilledEvents(Store.Space space) {
    this.space = space;
  }

  void put(byte[] key, Event event) {
    try {
      out.clear();
      write(event);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    space.put(
        key,
        Bytes.concat(Longs.toByteArray(++written), cipher.apply(written, out.getCopyOfBuffer())));
  }

  @Nullable Event get(byte[] key) {
    byte[] value = space.get(key);
    return value == null ? null : open(value);
  }

  Iterator<Event> withPrefix(byte[] prefix) {
    return Iterators.transform(space.entries(prefix).iterator(), entry -> open(entry.getValue()));
  }

  @Override
  public void close() {
    space.drop();
  }

  private Event open(byte[] value) {
    byte[] plain =
        cipher.apply(
            Longs.fromByteArray(value), Arrays.copyOfRange(value, Long.BYTES, value.length));
    try {
      return read(new DataInputDeserializer(plain));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void write(Event event) throws IOException {
    Event.Change change = event.change();
    out.writeInt(
        layoutNumbers.computeIfAbsent(
            change.layout(),
            layout -> {
              layouts.add(layout);
              return layouts.size() - 1;
            }));
    out.writeByte(change.op().ordinal());
    writeRow(change.before());
    writeRow(change.after());
    writeCell(change.omitted() == null ? null : change.omitted().toByteArray());
    Place place = event.origin().place();
    out.writeUTF(place.file());
    out.writeLong(place.offset());
    out.writeLong(place.row());
    out.writeLong(event.origin().micros());
    out.writeLong(event.processed());
    out.writeUTF(requireNonNull(event.transaction()));
    out.writeLong(event.ordinal());
    out.writeInt(event.slot().partition());
    out.writeLong(event.slot().offset());
    out.writeLong(event.slot().sent());
  }

  private Event read(DataInputDeserializer in) throws IOException {
    Layout layout = layouts.get(in.readInt());
    Event.Op op = Event.Op.values()[in.readByte()];
    byte[] @Nullable [] before = readRow(in);
    byte[] @Nullable [] after = readRow(in);
    byte[] omitted = readCell(in);
    return new Event(
        layout.table(),
        new Event.Change(
            op, layout, before, after, omitted == null ? null : BitSet.valueOf(omitted)),
        new Event.Origin(
            new Place(in.readUTF(), in.readLong(), in.readLong()),
            in.readLong(),
            in.readLong(),
            Event.Marker.NONE),
        in.readUTF(),
        in.readLong(),
        new Event.Slot(in.readInt(), in.readLong(), in.readLong()));
  }

  private void writeRow(byte[] @Nullable [] row) throws IOException {
    out.writeInt(row.length);
    for (byte[] cell : row) {
      writeCell(cell);
    }
  }

  private static byte[] @Nullable [] readRow(DataInputDeserializer in) throws IOException {
    byte[] @Nullable [] row = new byte[in.readInt()][];
    for (int i = 0; i < row.length; i++) {
      row[i] = readCell(in);
    }
    return row;
  }

  private void writeCell(byte @Nullable [] cell) throws IOException {
    out.writeInt(cell == null ? -1 : cell.length);
    if (cell != null) {
      out.write(cell);
    }
  }

  private static byte @Nullable [] readCell(DataInputDeserializer in) throws IOException {
    int length = in.readInt();
    if (length < 0) {
      return null;
    }
    byte[] cell = new byte[length];
    in.readFully(cell);
    return cell;
  }
}
