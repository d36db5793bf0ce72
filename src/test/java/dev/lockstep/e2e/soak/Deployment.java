package dev.lockstep.e2e.soak;

import com.google.common.collect.Iterables;
import dev.lockstep.cli.testing.Outcome;
import dev.lockstep.lock.testing.Cable;
import dev.lockstep.lock.testing.Ensemble;
import dev.lockstep.lock.testing.Relay;
import dev.lockstep.table.internal.storage.Storage;
import dev.lockstep.table.testing.Ports;
import dev.lockstep.table.testing.S3Proxy;
import dev.lockstep.table.testing.S3Server;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.flink.util.IOUtils;

/**
 * All that a soak runs: two pipelines, maintenance with both mirrors, and the server, on one
 * warehouse in S3 and under ZooKeeper's locks. Each reaches the servers through relays.
 */
final class Deployment implements AutoCloseable {
  private static final String READY = "ing pipeline|Maintaining|postgresql://";

  final String location;
  final S3Server s3 = S3Server.shared();
  final S3Proxy s3Proxy = new S3Proxy(s3);
  final Relay s3Relay = new Relay(s3Proxy::port);

  /** With no fault in its way but a pause of the server. */
  final Storage storage;

  final Ensemble zooKeeper;
  final Cable zooKeeperCable;
  final List<Database> databases;
  final List<Service> services = new ArrayList<>();
  final Tellers tellers;
  private final Path folder;

  Deployment(Path folder, Duration retention, Random random) throws Exception {
    this.folder = folder;
    location = S3Server.newLocation();
    storage = S3Server.open(location, s3.port());
    zooKeeper = new Ensemble(folder.resolve("zookeeper"));
    zooKeeperCable = new Cable(zooKeeper);
    databases =
        List.of(
            new PostgresDatabase(new Random(random.nextLong())),
            new MySqlDatabase(new Random(random.nextLong())));
    String kept = "=" + retention.toSeconds() + "s";
    command("config", "retention.time" + kept, "retention.dropped-tables" + kept).lines();
    command("sql", "-e", Tellers.TABLES).lines();

    for (Database database : databases) {
      Files.writeString(
          folder.resolve(database.name + ".yaml"),
          """
          source: {%s, hostname: 127.0.0.1, port: %d, password: '${PASSWORD}', scan.incremental.snapshot.chunk.size: 50}
          sink: {type: lockstep, warehouse: '%s', compaction.mode: %s}
          pipeline: {name: %s, parallelism: 2}
          """
              .formatted(
                  database.source(),
                  database.relay.port(),
                  location,
                  services.isEmpty() ? "async" : "external",
                  database.name));
      start(
          database.name + "-pipeline",
          Map.of("PASSWORD", database.password()),
          "run",
          database.name + ".yaml");
    }
    start(
        "maintenance",
        Map.of(),
        "maintain",
        "-w",
        location,
        "-o",
        "mirror.formats=iceberg,delta",
        "-o",
        "mirror.interval=10s");
    int sqlPort = Ports.free();
    start(
        "server",
        Map.of(),
        "serve",
        "-w",
        location,
        "--port",
        "" + Ports.free(),
        "--sql-port",
        "" + sqlPort);
    tellers = new Tellers(sqlPort);
  }

  /** Runs a command on the warehouse, in this process. */
  Outcome command(String... arguments) {
    return Outcome.of(
        withOptions(S3Server.optionsFor(s3.port()), ArrayUtils.addAll(arguments, "-w", location))
            .toArray());
  }

  /** All that the warehouse has. */
  List<Storage.Entry> files() throws IOException {
    List<Storage.Entry> files = new ArrayList<>();
    for (String top : List.of("_lockstep", "_iceberg", "public", "shop", "ledger")) {
      files.addAll(storage.walk(top));
    }
    return files;
  }

  /** Once nothing writes any more. */
  void copyWarehouse() throws IOException {
    for (Storage.Entry file : files()) {
      Path copy = folder.resolve("lake").resolve(file.path());
      Files.createDirectories(copy.getParent());
      Files.write(copy, storage.read(file.path()));
    }
  }

  /** A killed reader's pin would hold up all cleaning for hours, so old ones go early. */
  void removePinsOlderThan(Duration age) throws IOException {
    for (Storage.Entry pin : storage.walk("_lockstep/pins")) {
      if (pin.modified() < System.currentTimeMillis() - age.toMillis()) {
        storage.delete(pin.path());
      }
    }
  }

  @Override
  public void close() throws Exception {
    services.forEach(Service::close);
    IOUtils.closeAll(
        Iterables.concat(databases, List.of(zooKeeperCable, zooKeeper, s3Relay, s3Proxy)));
  }

  private void start(String name, Map<String, String> variables, String... arguments)
      throws IOException {
    Map<String, String> options = new TreeMap<>(S3Server.optionsFor(s3Relay.port()));
    options.putAll(
        Map.of("concurrency.mode", "pessimistic", "lock.zookeeper.url", zooKeeperCable.url()));
    services.add(new Service(name, folder, variables, READY, withOptions(options, arguments)));
  }

  private static List<String> withOptions(Map<String, String> options, String... arguments) {
    List<String> all = new ArrayList<>(List.of(arguments));
    options.forEach((key, value) -> all.addAll(List.of("-o", key + "=" + value)));
    return all;
  }
}
