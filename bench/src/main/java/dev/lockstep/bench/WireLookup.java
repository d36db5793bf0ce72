package dev.lockstep.bench;

import dev.lockstep.bench.shared.Percentiles;
import dev.lockstep.jobs.internal.run.Logging;
import dev.lockstep.server.internal.LakeServer;
import dev.lockstep.table.internal.config.Options;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.flink.util.FileUtils;

/**
 * The time of a prepared look-up of one key among a million: through the server's SQL port, and in
 * turns through the embedded driver.
 */
public final class WireLookup {
  private static final int ROWS = 1_000_000;
  private static final int LOOKUPS = 3000;
  private static final int ROUNDS = 3;

  private WireLookup() {}

  public static void main(String[] arguments) throws Exception {
    Logging.silence();
    Path lake = Files.createTempDirectory("lockstep-lookup");
    try (Connection embedded = DriverManager.getConnection("jdbc:lockstep:" + lake);
        Statement load = embedded.createStatement();
        LakeServer server = new LakeServer(lake.toString(), Options.NONE, "127.0.0.1", 0, 0);
        Connection wire =
            DriverManager.getConnection(
                "jdbc:postgresql://127.0.0.1:%d/lake".formatted(server.sqlPort()))) {
      load.execute(
          """
          CREATE TABLE wallets (owner BIGINT PRIMARY KEY, cents BIGINT);
          INSERT INTO wallets
            WITH d AS (SELECT * FROM (VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9)) v (n)),
              k AS (SELECT 100 * a.n + 10 * b.n + c.n AS n FROM d a, d b, d c)
            SELECT 1000 * a.n + b.n, 7 * (1000 * a.n + b.n) FROM k a, k b\
          """);
      SteadyIngest.cli(lake, "compact", "--full");
      Random random = new Random(1);
      medians(embedded, wire, random);
      List<double[]> rounds = new ArrayList<>();
      while (rounds.size() < ROUNDS) {
        rounds.add(medians(embedded, wire, random));
      }
      System.out.printf(
          "embedded, ms: %s%nover the wire, ms: %s%nratio: %s%n",
          Percentiles.spread("%.2f", rounds.stream().mapToDouble(round -> round[0])),
          Percentiles.spread("%.2f", rounds.stream().mapToDouble(round -> round[1])),
          Percentiles.spread("%.2f", rounds.stream().mapToDouble(round -> round[1] / round[0])));
    } finally {
      FileUtils.deleteDirectory(lake.toFile());
    }
  }

  /** In milliseconds, for each connection. */
  private static double[] medians(Connection embedded, Connection wire, Random random)
      throws SQLException {
    String sql = "SELECT cents FROM wallets WHERE owner = ?";
    long[][] nanos = new long[2][LOOKUPS];
    try (PreparedStatement near = embedded.prepareStatement(sql);
        PreparedStatement far = wire.prepareStatement(sql)) {
      for (int lookup = 0; lookup < LOOKUPS; lookup++) {
        nanos[0][lookup] = lookUp(near, random.nextLong(ROWS));
        nanos[1][lookup] = lookUp(far, random.nextLong(ROWS));
      }
    }
    return Stream.of(nanos)
        .mapToDouble(times -> Percentiles.of(LongStream.of(times).sorted().toArray(), 50) / 1e6)
        .toArray();
  }

  private static long lookUp(PreparedStatement query, long owner) throws SQLException {
    long start = System.nanoTime();
    query.setLong(1, owner);
    try (ResultSet row = query.executeQuery()) {
      if (!row.next() || row.getLong(1) != 7 * owner) {
        throw new IllegalStateException("The look-up of %d is wrong.".formatted(owner));
      }
    }
    return System.nanoTime() - start;
  }
}
