package dev.lockstep.server.internal.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.server.internal.types.BinaryForm;
import dev.lockstep.server.internal.types.PgColumnType;
import dev.lockstep.server.internal.types.TextForm;
import dev.lockstep.sql.internal.value.SqlError;
import io.netty.buffer.ByteBuf;
import java.time.ZoneId;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/** Writes the messages that a server sends. */
record Replies(Link link) {
  /** The columns of a result, and which of them go in binary form. */
  record Columns(List<String> names, List<LogicalType> types, List<Boolean> binary) {
    /** As in a Bind, no format means text, and one holds for all columns. */
    boolean isBinary(int column) {
      return !binary.isEmpty() && binary.get(binary.size() == 1 ? 0 : column);
    }

    List<Integer> oids() {
      return types.stream().map(type -> PgColumnType.of(type).oid()).toList();
    }
  }

  /** The messages that have no content. */
  enum Signal {
    PARSED('1'),
    BOUND('2'),
    CLOSED('3'),
    NO_DATA('n'),
    SUSPENDED('s'),
    EMPTY_QUERY('I');

    private final char type;

    Signal(char type) {
      this.type = type;
    }
  }

  void signal(Signal signal) {
    link.send(signal.type, out -> {});
  }

  void authentication(int step, String data) {
    link.send('R', out -> out.writeInt(step).writeCharSequence(data, UTF_8));
  }

  /** Offers version 3.0 to a client that has asked for a later one, or for some extensions. */
  void olderProtocol(List<String> extensions) {
    link.send(
        'v',
        out -> {
          out.writeInt(Frames.PROTOCOL).writeInt(extensions.size());
          extensions.forEach(name -> string(out, name));
        });
  }

  void cancelKey(long key) {
    link.send('K', out -> out.writeLong(key));
  }

  void setting(String name, String value) {
    link.send('S', out -> string(string(out, name), value));
  }

  void ready(char status) {
    link.send('Z', out -> out.writeByte(status));
    link.flush();
  }

  void parameters(List<Integer> oids) {
    link.send(
        't',
        out -> {
          out.writeShort(oids.size());
          oids.forEach(out::writeInt);
        });
  }

  void describe(Columns columns) {
    link.send(
        'T',
        out -> {
          out.writeShort(columns.names.size());
          for (int i = 0; i < columns.names.size(); i++) {
            PgColumnType type = PgColumnType.of(columns.types.get(i));
            // The two zeros leave open which table's column it is.
            string(out, columns.names.get(i))
                .writeInt(0)
                .writeShort(0)
                .writeInt(type.oid())
                .writeShort(type.size())
                .writeInt(type.modifier())
                .writeShort(columns.isBinary(i) ? 1 : 0);
          }
        });
  }

  void row(@Nullable Object[] values, Columns columns, ZoneId zone) {
    link.send(
        'D',
        out -> {
          out.writeShort(values.length);
          for (int i = 0; i < values.length; i++) {
            LogicalType type = columns.types.get(i);
            BinaryForm.withLength(
                values[i],
                out,
                columns.isBinary(i)
                    ? value -> BinaryForm.write(value, type, zone, out)
                    : value -> out.writeCharSequence(TextForm.write(value, type, zone), UTF_8));
          }
        });
  }

  void complete(String tag) {
    link.send('C', out -> string(out, tag));
  }

  void error(SqlError error) {
    report('E', "ERROR", error);
  }

  void fatal(SqlError error) {
    report('E', "FATAL", error);
  }

  void warning(String message) {
    report('N', "WARNING", new SqlError("01000", message));
  }

  private void report(char type, String severity, SqlError error) {
    link.send(
        type,
        out -> {
          // A client knows HY000 as a state of its own driver.
          String state = error.state().equals("HY000") ? "55000" : error.state();
          Stream.of("S" + severity, "V" + severity, "C" + state, "M" + error.getMessage(), "")
              .forEach(field -> string(out, field));
        });
  }

  private static ByteBuf string(ByteBuf out, String text) {
    out.writeCharSequence(text.replace("\0", "\\0"), UTF_8);
    return out.writeByte(0);
  }
}
