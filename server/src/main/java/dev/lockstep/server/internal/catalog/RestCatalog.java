package dev.lockstep.server.internal.catalog;

import static java.net.HttpURLConnection.HTTP_FORBIDDEN;
import static java.net.HttpURLConnection.HTTP_NOT_FOUND;
import static java.net.HttpURLConnection.HTTP_NOT_MODIFIED;
import static java.net.HttpURLConnection.HTTP_NO_CONTENT;

import dev.lockstep.committer.internal.read.InStep;
import dev.lockstep.committer.internal.read.Point;
import dev.lockstep.committer.internal.read.StateSnapshot;
import dev.lockstep.committer.internal.read.VisibleTable;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.mirror.internal.ServedTables;
import dev.lockstep.server.internal.http.HttpService;
import dev.lockstep.server.internal.http.Request;
import dev.lockstep.server.internal.http.Response;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.config.Options;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.commons.lang3.StringUtils;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.rest.Endpoint;
import org.apache.iceberg.rest.responses.LoadTableResponse;
import org.apache.iceberg.rest.responses.LoadTableResponseParser;

/**
 * The reading half of Iceberg's REST protocol, which has no read of several tables. So the commit
 * is in the prefix that {@code /v1/config} gives a client for all its later paths, or after the
 * {@code @} of a namespace.
 */
public final class RestCatalog implements HttpService.Route {
  private static final String PREFIX = "at-";
  private static final List<String> ENDPOINTS =
      Stream.of(
              Endpoint.V1_LIST_NAMESPACES,
              Endpoint.V1_LOAD_NAMESPACE,
              Endpoint.V1_NAMESPACE_EXISTS,
              Endpoint.V1_LIST_TABLES,
              Endpoint.V1_LOAD_TABLE,
              Endpoint.V1_TABLE_EXISTS)
          .map(Endpoint::toString)
          .toList();

  private final ServedTables tables;
  private final Snapshots snapshots;

  public RestCatalog(Timeline timeline, ServedTables tables, Options options) {
    this.tables = tables;
    snapshots = new Snapshots(timeline, tables, options);
  }

  @Override
  public Response answer(Request request) throws IOException {
    List<String> path = request.path().subList(1, request.path().size());
    if (!request.reads()) {
      return Response.error(
          HTTP_FORBIDDEN,
          "ForbiddenException",
          "This catalog is read-only. Write through the source database, or with Lockstep's SQL.");
    }
    if (path.equals(List.of("config"))) {
      return config(request.query().getOrDefault("warehouse", ""));
    }
    boolean prefixed = !path.isEmpty() && path.get(0).startsWith(PREFIX);
    String point = prefixed ? path.get(0).substring(PREFIX.length()) : Snapshots.LATEST;
    List<String> rest = path.subList(prefixed ? 1 : 0, path.size());
    if (rest.isEmpty()
        || !rest.get(0).equals("namespaces")
        || rest.size() > 4
        || (rest.size() > 2 && !rest.get(2).equals("tables"))) {
      return Response.error(
          HTTP_NOT_FOUND, "NotFoundException", "This catalog has only namespaces and tables.");
    }
    StateSnapshot snapshot = snapshots.at(point);
    if (rest.size() == 1) {
      boolean top = request.query().getOrDefault("parent", "").isEmpty();
      return Response.json(
          Map.of(
              "namespaces",
              databasesOf(snapshot).stream().filter(database -> top).map(List::of).toList()));
    }
    return inNamespace(snapshot, rest.get(1), rest.subList(2, rest.size()), request);
  }

  private Response config(String warehouse) throws IOException {
    String point =
        warehouse.contains("@")
            ? StringUtils.substringAfterLast(warehouse, "@")
            : snapshots.pinNewest();
    StateSnapshot snapshot = snapshots.at(point);
    return Response.json(
        Map.of(
            "defaults",
            Map.of(),
            "overrides",
            Map.of(
                "prefix", PREFIX + (Point.isTag(point) ? point : Long.toString(snapshot.commit()))),
            "endpoints",
            ENDPOINTS));
  }

  private Response inNamespace(
      StateSnapshot given, String namespace, List<String> rest, Request request)
      throws IOException {
    boolean hasPoint = namespace.contains("@") && !databasesOf(given).contains(namespace);
    StateSnapshot snapshot =
        hasPoint ? snapshots.at(StringUtils.substringAfterLast(namespace, "@")) : given;
    String database = hasPoint ? StringUtils.substringBeforeLast(namespace, "@") : namespace;
    if (rest.size() == 2) {
      return table(snapshot, database, rest.get(1), request);
    }
    if (!databasesOf(snapshot).contains(database)) {
      return Response.error(
          HTTP_NOT_FOUND,
          "NoSuchNamespaceException",
          "There is no namespace %s at commit %d.".formatted(database, snapshot.commit()));
    }
    if (rest.isEmpty()) {
      return request.method().equals("HEAD")
          ? Response.empty(HTTP_NO_CONTENT)
          : Response.json(
              Map.of(
                  "namespace",
                  List.of(namespace),
                  "properties",
                  Map.of("lockstep.commit", Long.toString(snapshot.commit()))));
    }
    return Response.json(
        Map.of(
            "identifiers",
            snapshot.tables().stream()
                .filter(name -> name.database().equals(database))
                .map(name -> Map.of("namespace", List.of(namespace), "name", name.table()))
                .toList()));
  }

  private Response table(StateSnapshot snapshot, String database, String name, Request request)
      throws IOException {
    VisibleTable table = snapshot.find(new TableName(database, name)).orElse(null);
    if (table == null) {
      return Response.error(
          HTTP_NOT_FOUND,
          "NoSuchTableException",
          "There is no table %s.%s at commit %d.".formatted(database, name, snapshot.commit()));
    }
    if (request.method().equals("HEAD")) {
      return Response.empty(HTTP_NO_CONTENT);
    }
    if (snapshot.tag() == null) {
      InStep.require(snapshot.state(), table.layout().id());
    }
    TableMetadata metadata = tables.load(table);
    String tag = '"' + DigestUtils.sha256Hex(metadata.metadataFileLocation()) + '"';
    return (tag.equals(request.knownTag())
            ? Response.empty(HTTP_NOT_MODIFIED)
            : Response.of(
                "application/json",
                LoadTableResponseParser.toJson(
                    LoadTableResponse.builder().withTableMetadata(metadata).build())))
        .with("ETag", tag);
  }

  private static SortedSet<String> databasesOf(StateSnapshot snapshot) throws IOException {
    return snapshot.tables().stream()
        .map(TableName::database)
        .collect(Collectors.toCollection(TreeSet::new));
  }
}
