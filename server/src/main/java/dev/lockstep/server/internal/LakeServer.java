package dev.lockstep.server.internal;

import com.google.common.io.Closer;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.mirror.internal.MirrorOptions;
import dev.lockstep.mirror.internal.ServedTables;
import dev.lockstep.server.internal.access.Access;
import dev.lockstep.server.internal.access.ServerOptions;
import dev.lockstep.server.internal.catalog.RestCatalog;
import dev.lockstep.server.internal.http.HttpService;
import dev.lockstep.server.internal.http.Response;
import dev.lockstep.server.internal.status.Gauge;
import dev.lockstep.server.internal.status.LiveStatus;
import dev.lockstep.server.internal.wire.SqlService;
import dev.lockstep.sql.internal.Session;
import dev.lockstep.sql.internal.SessionOptions;
import dev.lockstep.table.internal.config.Option;
import dev.lockstep.table.internal.config.Options;
import dev.lockstep.table.internal.storage.Storage;
import java.io.Closeable;
import java.io.IOException;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The catalog, the status page and the SQL port of one warehouse. It keeps no state, so any number
 * may run.
 */
public final class LakeServer implements Closeable {
  public static final List<Option<?>> OPTIONS =
      Stream.of(
              ServerOptions.ALL,
              SessionOptions.SERVED,
              List.<Option<?>>of(MirrorOptions.ICEBERG_VERSION, MirrorOptions.ICEBERG_TAGS))
          .flatMap(List::stream)
          .toList();

  private final Closer parts = Closer.create();
  private final HttpService http;
  private final SqlService sql;

  /** Starts listening. A port of 0 stands for any that is free. */
  public LakeServer(String warehouse, Options options, String host, int httpPort, int sqlPort)
      throws IOException {
    Access access = Access.of(host, options);
    try {
      Timeline timeline = parts.register(Timeline.open(Storage.open(warehouse, options)));
      // Sessions share their caches while one is open, and this one also finds a wrong option
      // before any client does.
      parts.register(new Session(warehouse, options.only(SessionOptions.SERVED).asMap()));
      sql = parts.register(new SqlService(warehouse, options, access, sqlPort));
      LiveStatus status = new LiveStatus(timeline, options);
      RestCatalog catalog =
          new RestCatalog(timeline, parts.register(new ServedTables(timeline, options)), options);
      http =
          parts.register(
              new HttpService(
                  access,
                  httpPort,
                  Map.of("", status::page, "metrics", request -> metrics(status), "v1", catalog)));
    } catch (IOException | RuntimeException e) {
      parts.close();
      throw e;
    }
  }

  public URI uri() {
    return http.uri();
  }

  public int sqlPort() {
    return sql.port();
  }

  @Override
  public void close() throws IOException {
    parts.close();
  }

  private Response metrics(LiveStatus status) throws IOException {
    List<Gauge> gauges = new ArrayList<>(status.gauges());
    gauges.add(new Gauge("lockstep_sql_connections", Map.of(), sql.sessions()));
    gauges.add(new Gauge("lockstep_sql_reserved_bytes", Map.of(), (double) sql.reservedBytes()));
    return Gauge.expose(gauges);
  }
}
