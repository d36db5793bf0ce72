package dev.lockstep.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;

/**
 * Takes what Flink's Prometheus plugin pushes. The plugin's own server, which exports the same
 * names, cannot be kept to loopback.
 */
final class MetricsReceiver implements AutoCloseable {
  private static final Pattern SAMPLE = Pattern.compile("(?m)^(flink_\\w+)\\{.*} (-?[\\d.E]+)$");

  private final HttpServer server =
      HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
  private final Map<String, Double> highest = new ConcurrentHashMap<>();

  MetricsReceiver() throws IOException {
    server.createContext(
        "/",
        exchange -> {
          SAMPLE
              .matcher(new String(exchange.getRequestBody().readAllBytes(), UTF_8))
              .results()
              .forEach(
                  sample ->
                      highest.merge(sample.group(1), Double.valueOf(sample.group(2)), Math::max));
          exchange.sendResponseHeaders(202, -1);
          exchange.close();
        });
    server.start();
  }

  /** Flink's settings that turn the reporter named {@code prometheus} to this. */
  Map<String, String> settings() {
    return Map.of(
        "metrics.reporter.prometheus.factory.class",
            "org.apache.flink.metrics.prometheus.PrometheusPushGatewayReporterFactory",
        "metrics.reporter.prometheus.hostUrl", "http://127.0.0.1:" + server.getAddress().getPort(),
        "metrics.reporter.prometheus.jobName", "test",
        "metrics.reporter.prometheus.interval", "1s");
  }

  /** The highest value that each metric has had. */
  Map<String, Double> highest() {
    return highest;
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
