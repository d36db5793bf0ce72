package dev.lockstep.server.internal.http;

import static java.net.HttpURLConnection.HTTP_OK;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.collect.ImmutableMap;
import java.util.Map;

/** An HTTP response. */
public record Response(int status, Map<String, String> headers, String body) {
  private static final ObjectMapper JSON = new ObjectMapper();

  public static Response of(String contentType, String body) {
    return new Response(HTTP_OK, Map.of("Content-Type", contentType), body);
  }

  public static Response empty(int status) {
    return new Response(status, Map.of(), "");
  }

  public static Response json(Object content) {
    return of("application/json", JSON.valueToTree(content).toString());
  }

  /**
   * In the form of Iceberg's REST protocol, whose clients pick their exception by the {@code type}.
   */
  public static Response error(int status, String type, String message) {
    Response json = json(Map.of("error", Map.of("code", status, "type", type, "message", message)));
    return new Response(status, json.headers, json.body);
  }

  public Response with(String header, String value) {
    return new Response(
        status,
        ImmutableMap.<String, String>builder()
            .putAll(headers)
            .put(header, value)
            .buildKeepingLast(),
        body);
  }
}
