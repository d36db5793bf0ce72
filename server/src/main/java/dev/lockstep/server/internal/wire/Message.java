package dev.lockstep.server.internal.wire;

import dev.lockstep.server.internal.types.BinaryForm;
import dev.lockstep.sql.internal.value.SqlError;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A message from a client, which is read from its start to its end.
 *
 * @param type 0 for the first, which has none
 */
record Message(char type, ByteBuf body) {
  static final String VIOLATION = "08P01";

  int integer() {
    return next(Integer.BYTES).readInt();
  }

  String string() {
    String text = BinaryForm.text(next(body.bytesBefore((byte) 0)));
    body.skipBytes(1);
    return text;
  }

  /** Whether the name that follows is a portal's, and not a prepared statement's. */
  boolean namesPortal() {
    return next(1).readByte() == 'P';
  }

  /** Items after their count. */
  <T extends @Nullable Object> List<T> list(Supplier<T> item) {
    List<T> items = new ArrayList<>();
    for (int left = next(Short.BYTES).readUnsignedShort(); left > 0; left--) {
      items.add(item.get());
    }
    return items;
  }

  /** For each, whether it is binary. */
  List<Boolean> formats() {
    return list(() -> next(Short.BYTES).readShort() != 0);
  }

  /** Bytes after their length, or null. */
  @Nullable ByteBuf value() {
    int length = integer();
    return length < 0 ? null : next(length);
  }

  /** The same message, to be read again from its start. */
  Message copy() {
    return new Message(type, body.duplicate().readerIndex(0));
  }

  private ByteBuf next(int bytes) {
    if (bytes < 0 || bytes > body.readableBytes()) {
      throw new SqlError(VIOLATION, "A message ends too early.");
    }
    return body.readSlice(bytes);
  }
}
