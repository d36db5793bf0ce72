package dev.lockstep.server.internal.types;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.sql.internal.value.Casts;
import dev.lockstep.sql.internal.value.Numbers;
import dev.lockstep.sql.internal.value.SqlError;
import dev.lockstep.sql.internal.value.Values;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.Period;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.function.Consumer;
import org.apache.calcite.avatica.util.ByteString;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.ByteConverter;

/** PostgreSQL's binary form of {@link Values}. */
public final class BinaryForm {
  /** Dates and timestamps count from here. */
  private static final LocalDateTime EPOCH = LocalDate.of(2000, 1, 1).atStartOfDay();

  private static final int NANOS_PER_MICRO = 1000;
  private static final int MICROS_PER_SECOND = 1_000_000;

  private BinaryForm() {}

  public static void write(Object value, LogicalType type, ZoneId zone, ByteBuf out) {
    PgColumnType wire = PgColumnType.of(type);
    if (wire.isArray()) {
      writeArray((List<?>) value, type.getChildren().get(0), zone, out);
      return;
    }
    try {
      writeScalar(value, type, wire.element(), zone, out);
    } catch (ArithmeticException e) {
      throw new SqlError(
          SqlError.OUT_OF_RANGE,
          "The value %s is too large for PostgreSQL's binary form. Cast it to text."
              .formatted(value));
    }
  }

  private static void writeScalar(
      Object value, LogicalType type, PgType wire, ZoneId zone, ByteBuf out) {
    switch (wire) {
      case BOOL -> out.writeBoolean((Boolean) value);
      case INT2 -> out.writeShort(((Number) value).intValue());
      case INT4, OID -> out.writeInt(((Number) value).intValue());
      case INT8 -> out.writeLong(((Number) value).longValue());
      case FLOAT4 -> out.writeFloat(((Number) value).floatValue());
      case FLOAT8 -> out.writeDouble(((Number) value).doubleValue());
      case NUMERIC -> out.writeBytes(ByteConverter.numeric(Numbers.decimal((Number) value)));
      case BYTEA -> out.writeBytes(((ByteString) value).getBytes());
      case DATE ->
          out.writeInt(
              Math.toIntExact(ChronoUnit.DAYS.between(EPOCH.toLocalDate(), (LocalDate) value)));
      case TIME -> out.writeLong(micros(Duration.between(LocalTime.MIDNIGHT, (LocalTime) value)));
      case TIMESTAMP, TIMESTAMPTZ ->
          out.writeLong(micros(Duration.between(EPOCH, Casts.local(value, ZoneOffset.UTC))));
      case INTERVAL ->
          out.writeLong(value instanceof Duration length ? micros(length) : 0)
              .writeInt(0)
              .writeInt(
                  value instanceof Period months ? Math.toIntExact(months.toTotalMonths()) : 0);
      case TEXT, BPCHAR, VARCHAR, JSON, UUID ->
          out.writeCharSequence(TextForm.write(value, type, zone), UTF_8);
    }
  }

  /** Writes a value after its length, as rows and arrays have them. */
  public static void withLength(@Nullable Object value, ByteBuf out, Consumer<Object> writer) {
    int start = out.writeInt(-1).writerIndex();
    if (value != null) {
      writer.accept(value);
      out.setInt(start - Integer.BYTES, out.writerIndex() - start);
    }
  }

  /** Reads a parameter, which must take all of the bytes. */
  public static Object read(ByteBuf in, PgColumnType type, ZoneId zone) {
    try {
      Object value =
          type.isArray()
              ? readArray(in, type.element(), zone)
              : readScalar(in, type.element(), zone);
      if (!in.isReadable()) {
        return value;
      }
    } catch (IndexOutOfBoundsException
        | IllegalArgumentException
        | ClassCastException
        | DateTimeException
        | ArithmeticException e) {
      throw malformed(type);
    }
    throw malformed(type);
  }

  /** Refuses bytes that are not UTF-8. */
  public static String text(ByteBuf in) {
    if (!ByteBufUtil.isText(in, UTF_8)) {
      throw new SqlError("22021", "The text is not UTF-8. Set the client's encoding to UTF8.");
    }
    return in.readCharSequence(in.readableBytes(), UTF_8).toString();
  }

  private static Object readScalar(ByteBuf in, PgType type, ZoneId zone) {
    return switch (type) {
      case BOOL -> in.readBoolean();
      case INT2 -> (long) in.readShort();
      case INT4 -> (long) in.readInt();
      case OID -> in.readUnsignedInt();
      case INT8 -> in.readLong();
      case FLOAT4 -> in.readFloat();
      case FLOAT8 -> in.readDouble();
      case NUMERIC -> TextForm.decimal((BigDecimal) ByteConverter.numeric(rest(in)));
      case BYTEA -> new ByteString(rest(in));
      case DATE -> EPOCH.toLocalDate().plusDays(finite(in.readInt(), Integer.MAX_VALUE));
      case TIME -> LocalTime.ofNanoOfDay(Math.multiplyExact(in.readLong(), NANOS_PER_MICRO));
      case TIMESTAMP -> timestamp(in);
      case TIMESTAMPTZ ->
          timestamp(in).atZone(ZoneOffset.UTC).withZoneSameInstant(zone).toOffsetDateTime();
      case INTERVAL -> {
        Duration length = Duration.of(in.readLong(), ChronoUnit.MICROS).plusDays(in.readInt());
        if (in.readInt() != 0) {
          throw SqlError.notSupported("A parameter that is an interval of months");
        }
        yield length;
      }
      case UUID -> new UUID(in.readLong(), in.readLong()).toString();
      case TEXT, BPCHAR, VARCHAR, JSON -> text(in);
    };
  }

  private static void writeArray(List<?> elements, LogicalType type, ZoneId zone, ByteBuf out) {
    out.writeInt(elements.isEmpty() ? 0 : 1)
        .writeInt(elements.stream().anyMatch(Objects::isNull) ? 1 : 0)
        .writeInt(PgColumnType.of(type).oid());
    if (!elements.isEmpty()) {
      out.writeInt(elements.size()).writeInt(1);
    }
    elements.forEach(element -> withLength(element, out, value -> write(value, type, zone, out)));
  }

  private static List<@Nullable Object> readArray(ByteBuf in, PgType type, ZoneId zone) {
    int dimensions = in.readInt();
    in.skipBytes(2 * Integer.BYTES);
    int size = dimensions == 0 ? 0 : in.readInt();
    if (dimensions != 0 && (dimensions != 1 || in.readInt() != 1)) {
      throw SqlError.notSupported("An array with several dimensions, or that does not start at 1,");
    }
    List<@Nullable Object> elements = new ArrayList<>();
    while (elements.size() < size) {
      int length = in.readInt();
      elements.add(length < 0 ? null : read(in.readSlice(length), PgColumnType.plain(type), zone));
    }
    return elements;
  }

  private static LocalDateTime timestamp(ByteBuf in) {
    return EPOCH.plus(finite(in.readLong(), Long.MAX_VALUE), ChronoUnit.MICROS);
  }

  /** The two extremes stand for infinity. */
  private static long finite(long count, long most) {
    if (count == most || count == -most - 1) {
      throw new IllegalArgumentException();
    }
    return count;
  }

  private static long micros(Duration length) {
    if (length.getNano() % NANOS_PER_MICRO != 0) {
      throw new SqlError(
          SqlError.OUT_OF_RANGE,
          "A value has nanoseconds, which PostgreSQL's binary form lacks. Ask for text, or FLOOR it"
              + " TO MICROSECOND.");
    }
    return Math.addExact(
        Math.multiplyExact(length.getSeconds(), MICROS_PER_SECOND),
        length.getNano() / NANOS_PER_MICRO);
  }

  private static byte[] rest(ByteBuf in) {
    return ByteBufUtil.getBytes(in.readSlice(in.readableBytes()));
  }

  private static SqlError malformed(PgColumnType type) {
    return new SqlError(
        "22P03", "A parameter is no binary %s that Lockstep takes.".formatted(type.sqlName()));
  }
}
