package dev.lockstep.server.internal.wire;

import static java.util.Objects.requireNonNull;

import dev.lockstep.sql.internal.value.SqlError;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.ByteToMessageDecoder;
import io.netty.handler.ssl.SslContext;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Cuts a connection's bytes into messages. It answers by itself what comes before a session:
 * requests for TLS, and to cancel.
 */
final class Frames extends ByteToMessageDecoder {
  /** Version 3.0. */
  static final int PROTOCOL = 3 << 16;

  private static final int CANCEL = 80877102;
  private static final int TLS = 80877103;
  private static final int GSS = 80877104;

  private final Link link;
  private final @Nullable SslContext tls;
  private final LongConsumer canceller;
  private final Consumer<Boolean> starter;
  private boolean encrypted;
  private boolean started;
  private boolean failed;

  /**
   * The {@code starter} is called at the first message of a session, with whether that came through
   * TLS.
   */
  Frames(Link link, @Nullable SslContext tls, LongConsumer canceller, Consumer<Boolean> starter) {
    this.link = link;
    this.tls = tls;
    this.canceller = canceller;
    this.starter = starter;
  }

  @Override
  protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> unused) {
    int typeBytes = started ? 1 : 0;
    if (failed) {
      in.skipBytes(in.readableBytes());
    }
    if (in.readableBytes() < typeBytes + Integer.BYTES) {
      return;
    }
    int length = in.getInt(in.readerIndex() + typeBytes);
    if (length < (started ? Integer.BYTES : Long.BYTES) || length > link.largestMessage()) {
      fail(
          context,
          length < Long.BYTES
              ? new Hangup(Message.VIOLATION, "A message has a length that cannot be.")
              : new Hangup(
                  SqlError.LIMIT,
                  "A message has %,d bytes, and at most %,d are taken. Split it, or raise 'server.max-message-size'."
                      .formatted(length, link.largestMessage())));
    } else if (in.readableBytes() >= typeBytes + length) {
      char type = started ? (char) in.readUnsignedByte() : 0;
      ByteBuf body =
          Unpooled.wrappedBuffer(
              ByteBufUtil.getBytes(in.skipBytes(Integer.BYTES).readSlice(length - Integer.BYTES)));
      if (started) {
        link.receive(new Message(type, body));
      } else {
        begin(context, body, in.isReadable());
      }
    }
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) throws Exception {
    link.endWith(new Hangup());
    super.channelInactive(context);
  }

  /** A reset, or TLS that has failed. */
  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    var unused = context.close();
  }

  private void begin(ChannelHandlerContext context, ByteBuf body, boolean moreHasCome) {
    int code = body.getInt(0);
    if (code == CANCEL) {
      if (body.readableBytes() == Integer.BYTES + Long.BYTES) {
        canceller.accept(body.getLong(Integer.BYTES));
      }
      fail(context, new Hangup());
    } else if (code != TLS && code != GSS) {
      started = true;
      link.receive(new Message((char) 0, body));
      starter.accept(encrypted);
    } else if (moreHasCome || encrypted) {
      // Bytes that came before the handshake would pass for encrypted ones.
      fail(context, new Hangup());
    } else {
      encrypted = code == TLS && tls != null;
      var unused = context.writeAndFlush(Unpooled.buffer().writeByte(encrypted ? 'S' : 'N'));
      if (encrypted) {
        context.pipeline().addFirst(requireNonNull(tls).newHandler(context.alloc()));
      }
    }
  }

  /** The thread of a session tells the client why. */
  private void fail(ChannelHandlerContext context, Hangup hangup) {
    failed = true;
    link.endWith(hangup);
    if (!started) {
      var unused = context.close();
    }
  }
}
