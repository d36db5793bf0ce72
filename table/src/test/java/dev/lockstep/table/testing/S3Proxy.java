package dev.lockstep.table.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;
import org.apache.commons.lang3.ArrayUtils;

/** Stands on loopback in front of an {@link S3Server}, sees each request, and may spoil it. */
public final class S3Proxy implements AutoCloseable {
  /** The target is the path and the query. */
  public record Request(String method, String target, boolean conditional) {}

  /** What becomes of a request. */
  public enum Fault {
    NONE,
    /** Answered with 503, unseen by the server. */
    SLOW_DOWN,
    /** Answered with 507, unseen by the server. */
    FULL,
    /** Answered with 409, unseen by the server. */
    CONFLICT,
    /** The connection is closed, unseen by the server. */
    LOST_REQUEST,
    /** The server does it, and the connection is closed. */
    LOST_REPLY,
    /** The server does it, and its reply's last byte is lost. */
    CUT_REPLY,
    /** The server does it, and the answer is 503. */
    FALSE_ERROR,
    /** A 412 becomes a 200, as from a store that knows no conditions. */
    IGNORED_CONDITION
  }

  private final ServerSocket listener =
      new ServerSocket(Ports.free(), 256, InetAddress.getLoopbackAddress());
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final int server;
  private volatile Function<Request, Fault> faults = request -> Fault.NONE;

  public S3Proxy(S3Server server) throws IOException {
    this.server = server.port();
    var unused = threads.submit(this::accept);
  }

  public int port() {
    return listener.getLocalPort();
  }

  /** Is asked about each request from now on, by many threads. */
  public void decideBy(Function<Request, Fault> policy) {
    faults = policy;
  }

  @Override
  public void close() throws IOException {
    listener.close();
    threads.shutdown();
  }

  private Void accept() throws IOException {
    while (true) {
      Socket client = listener.accept();
      var unused = threads.submit(() -> serve(client));
    }
  }

  /** One request to a connection. */
  private Void serve(Socket client) throws IOException {
    try (client) {
      InputStream in = new BufferedInputStream(client.getInputStream());
      List<String> head = readHead(in);
      if (head.removeIf(line -> line.regionMatches(true, 0, "Expect:", 0, 7))) {
        client.getOutputStream().write("HTTP/1.1 100 Continue\r\n\r\n".getBytes(ISO_8859_1));
      }
      byte[] body = in.readNBytes(contentLength(head, 0));
      String[] line = head.get(0).split(" ");
      Fault fault =
          faults.apply(new Request(line[0], line[1], header(head, "If-None-Match").isPresent()));
      client
          .getOutputStream()
          .write(
              switch (fault) {
                case SLOW_DOWN -> answer(503, "SlowDown");
                case FULL -> answer(507, "InsufficientStorage");
                case CONFLICT -> answer(409, "ConditionalRequestConflict");
                case LOST_REQUEST -> new byte[0];
                default -> spoil(forward(head, body), fault);
              });
      return null;
    }
  }

  private byte[] forward(List<String> head, byte[] body) throws IOException {
    head.removeIf(line -> line.regionMatches(true, 0, "Connection:", 0, 11));
    try (Socket upstream = new Socket(InetAddress.getLoopbackAddress(), server)) {
      upstream.setTcpNoDelay(true);
      upstream
          .getOutputStream()
          .write(
              (String.join("\r\n", head) + "\r\nConnection: close\r\n\r\n").getBytes(ISO_8859_1));
      upstream.getOutputStream().write(body);
      InputStream in = new BufferedInputStream(upstream.getInputStream());
      List<String> reply = readHead(in);
      int length =
          head.get(0).startsWith("HEAD") || reply.get(0).contains(" 204 ")
              ? 0
              : contentLength(reply, Integer.MAX_VALUE);
      return ArrayUtils.addAll(
          (String.join("\r\n", reply) + "\r\n\r\n").getBytes(ISO_8859_1), in.readNBytes(length));
    }
  }

  private static byte[] spoil(byte[] reply, Fault fault) {
    return switch (fault) {
      case LOST_REPLY -> new byte[0];
      case CUT_REPLY -> Arrays.copyOf(reply, reply.length - 1);
      case FALSE_ERROR -> answer(503, "ServiceUnavailable");
      case IGNORED_CONDITION ->
          new String(reply, ISO_8859_1).startsWith("HTTP/1.1 412") ? answer(200, "") : reply;
      default -> reply;
    };
  }

  private static byte[] answer(int status, String code) {
    String body = code.isEmpty() ? "" : "<Error><Code>" + code + "</Code></Error>";
    return "HTTP/1.1 %d Proxy\r\nConnection: close\r\nContent-Length: %d\r\n\r\n%s"
        .formatted(status, body.length(), body)
        .getBytes(ISO_8859_1);
  }

  private static List<String> readHead(InputStream in) throws IOException {
    StringBuilder head = new StringBuilder();
    while (head.indexOf("\r\n\r\n", Math.max(0, head.length() - 4)) < 0) {
      int next = in.read();
      if (next < 0) {
        throw new EOFException();
      }
      head.append((char) next);
    }
    return new ArrayList<>(head.toString().strip().lines().toList());
  }

  private static int contentLength(List<String> head, int ifUnknown) {
    return header(head, "Content-Length").map(Integer::parseInt).orElse(ifUnknown);
  }

  private static Optional<String> header(List<String> head, String name) {
    return head.stream()
        .filter(line -> line.regionMatches(true, 0, name + ":", 0, name.length() + 1))
        .map(line -> line.substring(name.length() + 1).strip())
        .findFirst();
  }
}
