package dev.lockstep.cli.testing;

import dev.lockstep.mysql.internal.MySqlServer;
import dev.lockstep.source.internal.jdbc.Sql;
import dev.lockstep.table.internal.storage.RandomIds;
import dev.lockstep.table.testing.Installed;
import dev.lockstep.table.testing.Ports;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.apache.commons.io.file.PathUtils;
import org.apache.flink.util.FileUtils;

/** A MySQL server on loopback, in a time zone of its own. It is deleted when the JVM exits. */
public final class ThrowawayMySql implements AutoCloseable {
  public static final String MARIADB = "mariadb";

  /** Has only the grants that the manual asks for. */
  public static final String READER = "reader";

  private static final Map<String, ThrowawayMySql> SHARED = new HashMap<>();

  private final Path folder = Files.createTempDirectory("lockstep-mysql");
  private final String password;
  private final String version;
  private final Path mysqld;
  private final int port;
  private final List<String> options;
  private Process process;

  /** With an {@code original}, which must be stopped, it starts from a copy of that one's data. */
  private ThrowawayMySql(String version, ThrowawayMySql original, String... options)
      throws IOException {
    this.version = version;
    this.options = List.of(options);
    mysqld =
        isMariaDb()
            ? Installed.require("mariadbd", mariaDbProgram("mariadbd"))
            : Installed.program("LOCKSTEP_TEST_MYSQL_" + version.replace(".", ""), "mysqld");
    password = original == null ? RandomIds.next() : original.password;
    port = Ports.free();
    Runtime.getRuntime().addShutdownHook(new Thread(this::close));
    if (original == null) {
      initialize();
    } else {
      PathUtils.copyDirectory(original.folder.resolve("data"), folder.resolve("data"));
    }
  }

  /** One server of a version such as 8.4, or of {@link #MARIADB}, for all tests of this JVM. */
  public static synchronized ThrowawayMySql shared(String version) throws IOException {
    if (!SHARED.containsKey(version)) {
      SHARED.put(version, start(version));
    }
    return SHARED.get(version);
  }

  /** One for a single test, with more options. */
  public static ThrowawayMySql start(String version, String... options) throws IOException {
    ThrowawayMySql server = new ThrowawayMySql(version, null, options);
    server.start();
    return server;
  }

  /** Stops this one for a moment, as for a cold backup. The copy has yet to be started. */
  public ThrowawayMySql copy(String... otherOptions) throws IOException {
    stop();
    ThrowawayMySql copy = new ThrowawayMySql(version, this, otherOptions);
    start();
    return copy;
  }

  /** Makes a copy that has not been started another server. */
  public void forgetIdentity() throws IOException {
    Files.deleteIfExists(folder.resolve("data/auto.cnf"));
  }

  public boolean isMariaDb() {
    return version.equals(MARIADB);
  }

  public int port() {
    return port;
  }

  public ProcessHandle process() {
    return process.toHandle();
  }

  public void stop() {
    process.destroy();
    process.onExit().join();
  }

  /** Sessions of an administrator, which take several statements at once. */
  public MySqlServer in(String database) {
    return new MySqlServer(
        "127.0.0.1",
        port,
        "admin",
        Map.of("password", password, "dbname", database, "allowMultiQueries", "true"));
  }

  /** It begins a log file, so that a search for an XA transaction reads no other test's rows. */
  public MySqlServer createDatabase(String name) throws IOException {
    in("mysql")
        .run(
            connection ->
                Sql.execute(
                    connection, "FLUSH BINARY LOGS; CREATE DATABASE " + Sql.identifier(name)));
    return in(name);
  }

  public String password() {
    return password;
  }

  /** The certificate that the server's own is signed with. */
  public Path authority() {
    return folder.resolve("data/ca.pem");
  }

  public void crashAndStart() throws IOException {
    process.destroyForcibly().onExit().join();
    start();
  }

  public void start() throws IOException {
    List<String> all =
        new ArrayList<>(
            List.of(
                "--bind-address=127.0.0.1",
                "--port=" + port,
                "--socket=" + folder.resolve("socket"),
                "--default-time-zone=+05:45",
                "--log-bin=binlog",
                "--relay-log=relay",
                "--server-id=1",
                "--log-slave-updates",
                "--binlog-format=ROW"));
    if (!isMariaDb()) {
      all.addAll(List.of("--loose-mysqlx=OFF", "--gtid-mode=ON", "--enforce-gtid-consistency=ON"));
    } else {
      all.add("--init-file=" + folder.resolve("users.sql"));
      Files.writeString(folder.resolve("users.sql"), "SET sql_log_bin = 0;\n" + users());
    }
    all.addAll(options);
    process = launch(mysqld, all);
    while (true) {
      try {
        in("mysql").connect().close();
        return;
      } catch (SQLException e) {
        if (!process.isAlive()) {
          throw new IOException(log(), e);
        }
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(50));
      }
    }
  }

  private void initialize() throws IOException {
    Path setUp = Files.writeString(folder.resolve("users.sql"), users());
    Process initializing =
        isMariaDb()
            ? launch(
                Installed.require("mariadb-install-db", mariaDbProgram("mariadb-install-db")),
                List.of("--skip-test-db"))
            : launch(mysqld, List.of("--initialize-insecure", "--init-file=" + setUp));
    if (initializing.onExit().join().exitValue() != 0) {
      throw new IOException(log());
    }
  }

  private String users() {
    return """
    CREATE USER IF NOT EXISTS admin IDENTIFIED BY '%1$s';
    GRANT ALL ON *.* TO admin WITH GRANT OPTION;
    CREATE USER IF NOT EXISTS reader IDENTIFIED BY '%1$s';
    GRANT SELECT, LOCK TABLES, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO reader;
    """
        .formatted(password);
  }

  private static Optional<Path> mariaDbProgram(String name) {
    String home = System.getenv().getOrDefault("LOCKSTEP_TEST_MARIADB", "/usr");
    return Stream.of("sbin", "bin")
        .map(programs -> Path.of(home, programs, name))
        .filter(Files::isExecutable)
        .findFirst();
  }

  private Process launch(Path program, List<String> more) throws IOException {
    List<String> command =
        new ArrayList<>(
            List.of(
                program.toString(),
                "--no-defaults",
                "--user=" + System.getProperty("user.name"),
                "--datadir=" + folder.resolve("data"),
                "--skip-name-resolve",
                "--character-set-server=utf8mb4",
                "--performance-schema=OFF",
                "--innodb-use-native-aio=OFF"));
    Path messages = program.resolveSibling("../share/mysql");
    if (Files.isDirectory(messages.resolve("english"))) {
      command.add("--lc-messages-dir=" + messages);
    }
    command.addAll(more);
    ProcessBuilder builder = new ProcessBuilder(command);
    builder.environment().put("TZ", "EST5EDT,M3.2.0,M11.1.0");
    return builder
        .redirectErrorStream(true)
        .redirectOutput(folder.resolve("server.log").toFile())
        .start();
  }

  private String log() throws IOException {
    return Files.readString(folder.resolve("server.log"));
  }

  @Override
  public void close() {
    if (process != null) {
      process.destroyForcibly().onExit().join();
    }
    FileUtils.deleteDirectoryQuietly(folder.toFile());
  }
}
