package dev.lockstep.server.internal.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.sun.net.httpserver.HttpExchange;
import java.net.URI;
import java.net.URLDecoder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * An HTTP request. No route reads a body.
 *
 * @param path its segments, decoded
 * @param knownTag the value of {@code If-None-Match}
 */
public record Request(
    String method, List<String> path, Map<String, String> query, @Nullable String knownTag) {
  /**
   * Iceberg's Java client spells a space in a path as a plus sign, as forms do, and every client
   * escapes a real one.
   */
  static Request of(HttpExchange exchange) {
    URI uri = exchange.getRequestURI();
    Map<String, String> query = new HashMap<>();
    for (String pair : StringUtils.split(requireNonNullElse(uri.getRawQuery(), ""), '&')) {
      query.put(
          StringUtils.substringBefore(pair, "="),
          URLDecoder.decode(StringUtils.substringAfter(pair, "="), UTF_8));
    }
    return new Request(
        exchange.getRequestMethod(),
        Stream.of(StringUtils.split(uri.getRawPath(), '/'))
            .map(segment -> URLDecoder.decode(segment, UTF_8))
            .toList(),
        query,
        exchange.getRequestHeaders().getFirst("If-None-Match"));
  }

  public boolean reads() {
    return method.equals("GET") || method.equals("HEAD");
  }
}
