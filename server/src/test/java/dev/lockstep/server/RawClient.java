package dev.lockstep.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.primitives.Bytes;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketException;
import java.util.Arrays;
import org.apache.commons.lang3.StringUtils;

/** Speaks PostgreSQL's protocol byte by byte, and so can get it wrong. */
final class RawClient implements AutoCloseable {
  private final Socket socket;
  private final DataInputStream in;

  RawClient(int port) throws IOException {
    socket = new Socket(InetAddress.getLoopbackAddress(), port);
    socket.setSoTimeout(60_000);
    in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
  }

  static RawClient loggedIn(int port) throws IOException {
    RawClient client = new RawClient(port);
    client.send(startup());
    assertThat(client.replies()).endsWith("Z");
    return client;
  }

  static byte[] startup() {
    byte[] typed = message('?', 3 << 16, "user", "me", "");
    return Arrays.copyOfRange(typed, 1, typed.length);
  }

  /** Text gets its closing zero, and bytes their length. */
  static byte[] message(char type, Object... parts) {
    ByteBuf out = Unpooled.buffer().writeByte(type).writeInt(0);
    for (Object part : parts) {
      if (part instanceof String text) {
        out.writeBytes(text.getBytes(UTF_8)).writeByte(0);
      } else if (part instanceof byte[] bytes) {
        out.writeInt(bytes.length).writeBytes(bytes);
      } else if (part instanceof Short number) {
        out.writeShort(number);
      } else if (part instanceof Character kind) {
        out.writeByte(kind);
      } else {
        out.writeInt((Integer) part);
      }
    }
    return ByteBufUtil.getBytes(out.setInt(1, out.writerIndex() - 1));
  }

  void query(String sql) throws IOException {
    send(message('Q', sql));
  }

  void send(byte[] bytes) throws IOException {
    socket.getOutputStream().write(bytes);
  }

  /**
   * The types of the messages up to the next ReadyForQuery or the end, with the SQLSTATE of each
   * error in brackets.
   */
  String replies() throws IOException {
    StringBuilder seen = new StringBuilder();
    try {
      for (int type = 0; type != 'Z'; ) {
        type = in.readByte();
        String body = new String(in.readNBytes(in.readInt() - Integer.BYTES), UTF_8);
        seen.append((char) type)
            .append(type == 'E' ? "[" + StringUtils.substringBetween(body, "\0C", "\0") + "]" : "");
      }
    } catch (EOFException | SocketException e) {
      seen.append('.');
    }
    return seen.toString();
  }

  /**
   * Zeros follow the bytes, which complete any message of up to 16 KB and then make the server hang
   * up.
   */
  String allRepliesTo(byte[] bytes) throws IOException {
    StringBuilder all = new StringBuilder();
    try {
      send(Bytes.concat(bytes, message('X'), new byte[1 << 15]));
    } catch (SocketException e) {
      all.append("cut short: ");
    }
    do {
      all.append(replies());
    } while (all.charAt(all.length() - 1) != '.');
    return all.toString();
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
