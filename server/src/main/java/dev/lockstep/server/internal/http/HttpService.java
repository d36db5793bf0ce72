package dev.lockstep.server.internal.http;

import static java.net.HttpURLConnection.HTTP_BAD_REQUEST;
import static java.net.HttpURLConnection.HTTP_FORBIDDEN;
import static java.net.HttpURLConnection.HTTP_INTERNAL_ERROR;
import static java.net.HttpURLConnection.HTTP_NOT_FOUND;
import static java.net.HttpURLConnection.HTTP_UNAUTHORIZED;
import static java.net.HttpURLConnection.HTTP_UNAVAILABLE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Iterables;
import com.google.common.net.InetAddresses;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import dev.lockstep.server.internal.access.Access;
import dev.lockstep.table.LockstepException;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.net.URI;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.regex.Pattern;
import org.apache.commons.codec.binary.Base64;
import org.apache.commons.lang3.StringUtils;
import org.apache.flink.util.concurrent.ExecutorThreadFactory;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The JDK's HTTP server, which lets only admitted requests through to its routes. */
public final class HttpService implements Closeable {
  private static final Logger LOG = LoggerFactory.getLogger(HttpService.class);
  private static final int THREADS = 64;
  private static final Pattern LOOPBACK_HOST =
      Pattern.compile("(?i)(localhost|127(\\.\\d{1,3}){3}|\\[::1])(:\\d{1,5})?");

  /** Answers the requests whose paths start alike. */
  public interface Route {
    Response answer(Request request) throws IOException;
  }

  static {
    // The JDK reads its server's limits once, from these properties. Times are in seconds.
    Map.of(
            "jdk.httpserver.maxConnections",
            "1000",
            "sun.net.httpserver.maxReqTime",
            "30",
            "sun.net.httpserver.maxRspTime",
            "3600",
            "sun.net.httpserver.maxReqHeaderSize",
            "65536",
            "sun.net.httpserver.nodelay",
            "true")
        .forEach(System.getProperties()::putIfAbsent);
  }

  private final Access access;
  private final Map<String, Route> routes;
  private final HttpServer server;
  private final ExecutorService threads =
      Executors.newFixedThreadPool(THREADS, new ExecutorThreadFactory("lockstep-http"));

  /** The {@code routes} are by the first segment of a path, which is empty for the root. */
  public HttpService(Access access, int port, Map<String, Route> routes) throws IOException {
    this.access = access;
    this.routes = routes;
    if (access.tls() == null) {
      server = HttpServer.create();
    } else {
      HttpsServer secure = HttpsServer.create();
      secure.setHttpsConfigurator(new HttpsConfigurator(access.tls().context()));
      server = secure;
    }
    try {
      server.bind(new InetSocketAddress(access.address(), port), 0);
    } catch (SocketException e) {
      throw access.cannotBind(port, e);
    }
    server.setExecutor(threads);
    server.createContext("/", this::handle);
    server.start();
  }

  public URI uri() {
    return URI.create(
        "%s://%s:%d"
            .formatted(
                access.tls() == null ? "http" : "https",
                InetAddresses.toUriString(access.address()),
                server.getAddress().getPort()));
  }

  @Override
  public void close() {
    server.stop(0);
    threads.shutdown();
  }

  private void handle(HttpExchange exchange) throws IOException {
    try (exchange) {
      Response response =
          answer(exchange)
              .with("X-Content-Type-Options", "nosniff")
              .with("Cache-Control", "no-cache");
      response.headers().forEach(exchange.getResponseHeaders()::set);
      byte[] body =
          exchange.getRequestMethod().equals("HEAD")
              ? new byte[0]
              : response.body().getBytes(UTF_8);
      exchange.sendResponseHeaders(response.status(), body.length == 0 ? -1 : body.length);
      if (body.length > 0) {
        exchange.getResponseBody().write(body);
      }
    }
  }

  private Response answer(HttpExchange exchange) {
    // A web page can point a name of its own at loopback, and would then be let to read from it.
    String host = requireNonNullElse(exchange.getRequestHeaders().getFirst("Host"), "");
    if (access.address().isLoopbackAddress() && !LOOPBACK_HOST.matcher(host).matches()) {
      return Response.error(
          HTTP_FORBIDDEN,
          "ForbiddenException",
          "This server listens on loopback. Call it localhost or 127.0.0.1.");
    }
    if (!access.users().isEmpty()
        && !isAuthorized(
            requireNonNullElse(exchange.getRequestHeaders().getFirst("Authorization"), ""))) {
      return Response.error(
              HTTP_UNAUTHORIZED,
              "NotAuthorizedException",
              "Send a user's secret as a bearer token, or with that user's name as a password.")
          .with("WWW-Authenticate", "Basic realm=\"Lockstep\"");
    }
    try {
      Request request = Request.of(exchange);
      Route route = routes.get(Iterables.getFirst(request.path(), ""));
      return route == null
          ? Response.error(HTTP_NOT_FOUND, "NotFoundException", "There is nothing at this path.")
          : route.answer(request);
    } catch (LockstepException e) {
      return Response.error(
          HTTP_BAD_REQUEST, "BadRequestException", String.valueOf(e.getMessage()));
    } catch (IOException | UncheckedIOException e) {
      LOG.warn("Storage has failed a request.", e);
      return Response.error(
          HTTP_UNAVAILABLE, "ServiceUnavailableException", "Storage has failed: " + e.getMessage());
    } catch (RuntimeException e) {
      LOG.error("A request has failed.", e);
      return Response.error(
          HTTP_INTERNAL_ERROR,
          "InternalServerError",
          "The request has failed. The server's log says why.");
    }
  }

  private boolean isAuthorized(String header) {
    String scheme = StringUtils.substringBefore(header, " ");
    String credentials = StringUtils.substringAfter(header, " ").strip();
    if (scheme.equalsIgnoreCase("Basic")) {
      String pair = new String(Base64.decodeBase64(credentials), UTF_8);
      return access
          .users()
          .acceptsPassword(
              StringUtils.substringBefore(pair, ":"), StringUtils.substringAfter(pair, ":"));
    }
    return scheme.equalsIgnoreCase("Bearer") && access.users().acceptsToken(credentials);
  }
}
