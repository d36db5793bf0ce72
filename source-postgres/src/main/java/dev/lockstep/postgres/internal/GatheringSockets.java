package dev.lockstep.postgres.internal;

import java.io.BufferedInputStream;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketAddress;
import java.util.concurrent.locks.LockSupport;
import javax.net.SocketFactory;
import org.jspecify.annotations.Nullable;

/**
 * Sockets for a replication stream, which the driver makes by this class's name. The server sends
 * each change by itself, and a reader that waits in the kernel is woken for each. That costs the
 * server more than decoding does. So a reader that has emptied its socket rests a moment, and then
 * takes many changes at once.
 */
public final class GatheringSockets extends SocketFactory {
  private static final int BUFFER_BYTES = 64 << 10;
  private static final long REST_NANOS = 2_000_000;

  /** After a window's worth of bytes in one go, which is a backlog. */
  private static final long LONG_REST_NANOS = 10_000_000;

  /**
   * On loopback the server's CPU also does the receiving. Past a small window, its changes queue up
   * and go as one packet.
   */
  private static final int LOOPBACK_WINDOW_BYTES = 32 << 10;

  @Override
  public Socket createSocket() {
    return new Socket() {
      private @Nullable InputStream input;

      @Override
      public void connect(SocketAddress server, int timeout) throws IOException {
        if (server instanceof InetSocketAddress address
            && !address.isUnresolved()
            && address.getAddress().isLoopbackAddress()) {
          setReceiveBufferSize(LOOPBACK_WINDOW_BYTES);
        }
        super.connect(server, timeout);
      }

      @Override
      public synchronized InputStream getInputStream() throws IOException {
        input =
            input != null
                ? input
                : new BufferedInputStream(new Resting(super.getInputStream()), BUFFER_BYTES);
        return input;
      }
    };
  }

  @Override
  public Socket createSocket(String host, int port) {
    throw connectsItself();
  }

  @Override
  public Socket createSocket(String host, int port, InetAddress local, int localPort) {
    throw connectsItself();
  }

  @Override
  public Socket createSocket(InetAddress host, int port) {
    throw connectsItself();
  }

  @Override
  public Socket createSocket(InetAddress host, int port, InetAddress local, int localPort) {
    throw connectsItself();
  }

  private static UnsupportedOperationException connectsItself() {
    return new UnsupportedOperationException("The driver connects its sockets itself.");
  }

  private static final class Resting extends FilterInputStream {
    private long sinceRest;

    Resting(InputStream socket) {
      super(socket);
    }

    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
      if (sinceRest > 0 && in.available() == 0) {
        LockSupport.parkNanos(sinceRest >= LOOPBACK_WINDOW_BYTES ? LONG_REST_NANOS : REST_NANOS);
        sinceRest = 0;
      }
      int count = in.read(bytes, offset, length);
      sinceRest += count;
      return count;
    }
  }
}
