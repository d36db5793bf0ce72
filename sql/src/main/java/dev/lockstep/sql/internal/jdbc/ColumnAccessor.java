package dev.lockstep.sql.internal.jdbc;

import static java.util.Objects.requireNonNull;

import dev.lockstep.sql.internal.value.Casts;
import dev.lockstep.sql.internal.value.SqlError;
import dev.lockstep.sql.internal.value.Values;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.io.Reader;
import java.io.StringReader;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.net.URL;
import java.sql.Array;
import java.sql.Blob;
import java.sql.Clob;
import java.sql.Date;
import java.sql.NClob;
import java.sql.Ref;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.SQLXML;
import java.sql.Struct;
import java.sql.Time;
import java.sql.Timestamp;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.Calendar;
import java.util.Map;
import java.util.Optional;
import org.apache.calcite.avatica.util.ByteString;
import org.apache.calcite.avatica.util.Cursor;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.BooleanType;
import org.apache.flink.table.types.logical.DateType;
import org.apache.flink.table.types.logical.DoubleType;
import org.apache.flink.table.types.logical.FloatType;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LocalZonedTimestampType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.SmallIntType;
import org.apache.flink.table.types.logical.TimeType;
import org.apache.flink.table.types.logical.TimestampType;
import org.apache.flink.table.types.logical.TinyIntType;
import org.apache.flink.table.types.logical.VarBinaryType;
import org.apache.flink.table.types.logical.VarCharType;
import org.joou.UByte;
import org.joou.UInteger;
import org.joou.ULong;
import org.joou.UShort;
import org.jspecify.annotations.Nullable;

/** The getters of one column. Each is an exact cast, so none cuts a value. */
record ColumnAccessor(RowCursor rows, int column, LogicalType type) implements Cursor.Accessor {
  private static final Map<Class<?>, LogicalType> TYPES =
      Map.of(
          String.class,
          VarCharType.STRING_TYPE,
          Boolean.class,
          new BooleanType(),
          Long.class,
          new BigIntType(),
          Float.class,
          new FloatType(),
          Double.class,
          new DoubleType(),
          LocalDate.class,
          new DateType(),
          LocalTime.class,
          new TimeType(3),
          LocalDateTime.class,
          new TimestampType(9),
          Instant.class,
          new LocalZonedTimestampType(9),
          ByteString.class,
          new VarBinaryType(VarBinaryType.MAX_LENGTH));

  @Override
  public boolean wasNull() {
    return rows.wasNull();
  }

  @Override
  public @Nullable String getString() throws SQLException {
    Object value = rows.value(column);
    return value == null ? null : Values.text(value, rows.zone);
  }

  @Override
  public boolean getBoolean() throws SQLException {
    return cast(
            rows.value(column) instanceof Number ? getString() : rows.value(column),
            new BooleanType())
        .equals(Optional.of(true));
  }

  @Override
  public byte getByte() throws SQLException {
    return number(new TinyIntType()).byteValue();
  }

  @Override
  public short getShort() throws SQLException {
    return number(new SmallIntType()).shortValue();
  }

  @Override
  public int getInt() throws SQLException {
    return number(new IntType()).intValue();
  }

  @Override
  public long getLong() throws SQLException {
    return number(new BigIntType()).longValue();
  }

  @Override
  public float getFloat() throws SQLException {
    return number(new FloatType()).floatValue();
  }

  @Override
  public double getDouble() throws SQLException {
    return number(new DoubleType()).doubleValue();
  }

  @Override
  public @Nullable BigDecimal getBigDecimal() throws SQLException {
    String text = getString();
    return text == null ? null : SqlExceptions.call(() -> new BigDecimal(text.strip()));
  }

  @Override
  public @Nullable BigDecimal getBigDecimal(int scale) throws SQLException {
    BigDecimal value = getBigDecimal();
    return value == null ? null : value.setScale(scale, RoundingMode.HALF_UP);
  }

  @Override
  public byte @Nullable [] getBytes() throws SQLException {
    return as(ByteString.class).map(ByteString::getBytes).orElse(null);
  }

  @Override
  public @Nullable Date getDate(@Nullable Calendar calendar) throws SQLException {
    return as(LocalDateTime.class)
        .map(
            local ->
                new Date(
                    JdbcValues.timestamp(local.toLocalDate().atStartOfDay(), calendar).getTime()))
        .orElse(null);
  }

  @Override
  public @Nullable Time getTime(@Nullable Calendar calendar) throws SQLException {
    return as(LocalTime.class)
        .map(
            time ->
                new Time(JdbcValues.timestamp(LocalDate.EPOCH.atTime(time), calendar).getTime()))
        .orElse(null);
  }

  @Override
  public @Nullable Timestamp getTimestamp(@Nullable Calendar calendar) throws SQLException {
    return rows.value(column) instanceof Instant instant
        ? Timestamp.from(instant)
        : as(LocalDateTime.class).map(local -> JdbcValues.timestamp(local, calendar)).orElse(null);
  }

  @Override
  public @Nullable Object getObject() throws SQLException {
    return JdbcValues.object(rows.value(column), type);
  }

  @Override
  public @Nullable Object getObject(Map<String, Class<?>> classes) throws SQLException {
    return getObject();
  }

  @Override
  public <T> @Nullable T getObject(Class<T> wanted) throws SQLException {
    if (rows.value(column) == null || TYPES.containsKey(wanted)) {
      return rows.value(column) == null ? null : as(wanted).orElseThrow();
    }
    Object value =
        switch (wanted.getSimpleName()) {
          case "Integer" -> getInt();
          case "Short" -> getShort();
          case "Byte" -> getByte();
          case "BigDecimal" -> getBigDecimal();
          case "OffsetDateTime" ->
              as(Instant.class).orElseThrow().atZone(rows.zone).toOffsetDateTime();
          default -> getObject();
        };
    if (!wanted.isInstance(value)) {
      throw refusal(wanted.getName());
    }
    return wanted.cast(value);
  }

  @Override
  public @Nullable InputStream getBinaryStream() throws SQLException {
    return Optional.ofNullable(getBytes()).map(ByteArrayInputStream::new).orElse(null);
  }

  @Override
  public @Nullable Reader getCharacterStream() throws SQLException {
    return Optional.ofNullable(getString()).map(StringReader::new).orElse(null);
  }

  @Override
  public @Nullable String getNString() throws SQLException {
    return getString();
  }

  @Override
  public @Nullable Reader getNCharacterStream() throws SQLException {
    return getCharacterStream();
  }

  @Override
  public InputStream getAsciiStream() throws SQLException {
    throw refusal("an ASCII stream");
  }

  @Override
  public InputStream getUnicodeStream() throws SQLException {
    throw refusal("a Unicode stream");
  }

  @Override
  public UByte getUByte() throws SQLException {
    throw refusal("unsigned");
  }

  @Override
  public UShort getUShort() throws SQLException {
    throw refusal("unsigned");
  }

  @Override
  public UInteger getUInt() throws SQLException {
    throw refusal("unsigned");
  }

  @Override
  public ULong getULong() throws SQLException {
    throw refusal("unsigned");
  }

  @Override
  public Ref getRef() throws SQLException {
    throw refusal("a Ref");
  }

  @Override
  public Blob getBlob() throws SQLException {
    throw refusal("a Blob");
  }

  @Override
  public Clob getClob() throws SQLException {
    throw refusal("a Clob");
  }

  @Override
  public NClob getNClob() throws SQLException {
    throw refusal("an NClob");
  }

  @Override
  public Array getArray() throws SQLException {
    throw refusal("an Array");
  }

  @Override
  public Struct getStruct() throws SQLException {
    throw refusal("a Struct");
  }

  @Override
  public URL getURL() throws SQLException {
    throw refusal("a URL");
  }

  @Override
  public SQLXML getSQLXML() throws SQLException {
    throw refusal("XML");
  }

  private Number number(LogicalType wanted) throws SQLException {
    return (Number) cast(rows.value(column), wanted).orElse(0L);
  }

  private <T> Optional<T> as(Class<T> wanted) throws SQLException {
    return cast(rows.value(column), requireNonNull(TYPES.get(wanted))).map(wanted::cast);
  }

  private Optional<Object> cast(@Nullable Object value, LogicalType wanted) throws SQLException {
    return SqlExceptions.call(() -> Optional.ofNullable(Casts.cast(value, wanted, rows.zone)));
  }

  private SQLException refusal(String what) {
    return new SQLFeatureNotSupportedException(
        "A column of type %s cannot be read as %s. Use getObject."
            .formatted(type.asSummaryString(), what),
        SqlError.NOT_SUPPORTED);
  }
}
