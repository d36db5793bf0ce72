package dev.lockstep.server.internal.wire;

import dev.lockstep.server.internal.dialect.Assembler;
import dev.lockstep.server.internal.types.BinaryForm;
import dev.lockstep.server.internal.types.PgColumnType;
import dev.lockstep.server.internal.types.PgType;
import dev.lockstep.server.internal.types.TextForm;
import dev.lockstep.sql.internal.text.Token;
import dev.lockstep.sql.internal.value.SqlError;
import dev.lockstep.sql.internal.value.Values;
import dev.lockstep.table.internal.config.Count;
import io.netty.buffer.ByteBuf;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A statement that a client has sent with Parse. Only its text is kept, as its plan depends on its
 * parameters and its commit.
 */
final class Prepared {
  /** The type of a parameter that the client leaves open. */
  private static final int UNKNOWN = 0;

  final String text;
  private final List<Integer> oids;

  /** The types that the client was last told of, which it may rely on without asking again. */
  @Nullable List<Integer> described;

  Prepared(String text, List<Integer> declared) {
    this.text = text;
    int used =
        Assembler.cut(text).stream()
            .flatMap(List::stream)
            .filter(token -> token.kind() == Token.Kind.PARAMETER)
            .mapToInt(token -> Integer.parseInt(token.text()) + 1)
            .max()
            .orElse(0);
    oids =
        IntStream.range(0, Math.max(used, declared.size()))
            .mapToObj(i -> i < declared.size() ? declared.get(i) : UNKNOWN)
            .toList();
  }

  /** An open parameter is text, which is cast to whatever it meets. */
  List<Integer> parameterOids() {
    return oids.stream().map(oid -> oid == UNKNOWN ? PgType.TEXT.oid : oid).toList();
  }

  long bytes() {
    return Values.bytes(text) + (long) Long.BYTES * oids.size();
  }

  /**
   * Reads the values of a Bind, whose {@code binary} says how each is written: with one for all, or
   * none for text. psqlODBC sends bytes as an open parameter in binary form.
   */
  List<@Nullable Object> read(List<@Nullable ByteBuf> values, List<Boolean> binary, ZoneId zone) {
    if (values.size() != oids.size() || (binary.size() > 1 && binary.size() != values.size())) {
      throw new SqlError(
          Message.VIOLATION,
          "The statement has %s, and was given %s."
              .formatted(Count.of(oids.size(), "parameter"), Count.of(values.size(), "value")));
    }
    List<@Nullable Object> parameters = new ArrayList<>();
    for (ByteBuf value : values) {
      int at = parameters.size();
      boolean isBinary = !binary.isEmpty() && binary.get(binary.size() == 1 ? 0 : at);
      if (value != null
          && isBinary
          && oids.get(at) != UNKNOWN
          && PgColumnType.withOid(oids.get(at)).isEmpty()) {
        throw SqlError.notSupported("A binary parameter of the type with OID " + oids.get(at));
      }
      parameters.add(
          value == null
              ? null
              : isBinary
                  ? BinaryForm.read(
                      value,
                      oids.get(at) == UNKNOWN ? PgColumnType.plain(PgType.BYTEA) : typeOf(at),
                      zone)
                  : TextForm.read(BinaryForm.text(value), typeOf(at), zone));
    }
    return parameters;
  }

  /** Values of its parameters' types, with which it can be planned before it has any. */
  List<@Nullable Object> samples(ZoneId zone) {
    return IntStream.range(0, oids.size())
        .mapToObj(this::typeOf)
        .<@Nullable Object>map(type -> TextForm.read(sample(type), type, zone))
        .toList();
  }

  private PgColumnType typeOf(int parameter) {
    return PgColumnType.withOid(oids.get(parameter)).orElse(PgColumnType.plain(PgType.TEXT));
  }

  private static String sample(PgColumnType type) {
    String element =
        switch (type.element()) {
          case DATE, TIMESTAMP, TIMESTAMPTZ -> "2000-01-01";
          case TIME, INTERVAL -> "00:00:00";
          default -> "0";
        };
    return type.isArray() ? "{" + element + "}" : element;
  }
}
