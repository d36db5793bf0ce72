package dev.lockstep.e2e.mirror;

import static dev.lockstep.table.testing.PlainRows.delete;
import static dev.lockstep.table.testing.PlainRows.insert;
import static dev.lockstep.table.testing.RandomValues.type;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.committer.testing.Lakes;
import dev.lockstep.committer.testing.TestWriter;
import dev.lockstep.jobs.internal.demo.ThrowawayPostgres;
import dev.lockstep.jobs.internal.postgres.Database;
import dev.lockstep.mirror.internal.iceberg.StorageIo;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.storage.LocalStorage;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Iceberg's JDBC catalog on PostgreSQL: by itself, and behind Iceberg's REST client. */
class MirrorCatalogTest extends MirroredLakeTest {
  private static final String PREFIX = "mirror.iceberg.catalog.";
  private static final AtomicInteger DATABASES = new AtomicInteger();
  private static ThrowawayPostgres postgres;

  private JdbcCatalog catalog;
  private RestCatalogServer rest;
  private String uri;

  @BeforeAll
  static void startPostgres() throws IOException {
    postgres = ThrowawayPostgres.start();
  }

  @AfterAll
  static void stopPostgres() {
    postgres.close();
  }

  @BeforeEach
  void openCatalog() throws IOException {
    Database database = postgres.createDatabase("catalog" + DATABASES.incrementAndGet());
    uri = "jdbc:postgresql://127.0.0.1:" + database.port() + "/" + database.name();
    catalog = new JdbcCatalog(properties -> new StorageIo(new LocalStorage(lake)), null, true);
    catalog.initialize(
        "lockstep",
        Map.of(
            "uri",
            uri,
            "warehouse",
            lake.toString(),
            "jdbc.user",
            ThrowawayPostgres.USER,
            "jdbc.password",
            postgres.password()));
    rest = new RestCatalogServer(catalog);
  }

  @AfterEach
  void closeCatalog() {
    rest.close();
    catalog.close();
  }

  @ParameterizedTest
  @ValueSource(strings = {"jdbc", "rest"})
  void aCatalogFollowsEveryKindOfChange(String type) throws IOException {
    use(type);
    TableDefinition wider = Lakes.keyValueBuilder("db.orders").column("n", type("INT")).build();
    TestWriter writer = writer("w");
    writer.write(ORDERS, insert(1L, "a"), insert(2L, "a")).write(LINES, insert(1L, "a")).commit();
    assertFollowed("lines", "orders");
    long first = latest().commit();

    writer.write(ORDERS, insert(1L, "b")).commit();
    assertFollowed("lines", "orders");
    writer.addColumn(ORDERS, wider, "7").commit();
    assertFollowed("lines", "orders");
    lockstep("restore", "--to", first);
    assertFollowed("lines", "orders");
    lockstep("clean");
    settings.put("mirror.iceberg.format-version", "3");
    writer("v").write(ORDERS, delete(2L, null)).commit();
    assertFollowed("lines", "orders");
    assertThat(copyOf("db.orders").previousFiles()).as("it was registered once").hasSize(4);
    assertThat(copyOf("db.orders").snapshots()).hasSize(2);

    statements().drop(latest().table(ORDERS.name()).layout());
    statements().rename(latest().table(LINES.name()).layout(), ORDERS.name());
    assertFollowed("orders");

    lockstep("mirror", "--remove");
    assertThat(catalog.listTables(Namespace.of("db"))).isEmpty();
  }

  @Test
  void aWriteThroughTheCatalogIsUndone() throws IOException {
    use("jdbc");
    TestWriter writer = writer("w");
    writer.write(ORDERS, insert(1L, "a")).commit();
    lockstep("mirror");
    catalog
        .loadTable(TableIdentifier.parse("db.orders"))
        .newDelete()
        .deleteFromRowFilter(Expressions.alwaysTrue())
        .commit();
    assertFollowed("orders");
  }

  @Test
  void aStrangersTableIsLeftAloneAndTheOthersGoOn() throws IOException {
    use("jdbc");
    writer("w").write(ORDERS, insert(1L, "a")).write(LINES, insert(1L, "a")).commit();
    String stranger =
        catalog
            .buildTable(TableIdentifier.parse("db.orders"), new org.apache.iceberg.Schema())
            .withLocation("file://" + lake + "/theirs")
            .create()
            .location();

    assertThat(attempt("mirror").refusal()).contains("db.orders", "another table of that name");
    assertThat(copyOf("db.orders").location()).isEqualTo(stranger);
    assertThat(copyOf("db.lines").currentSnapshot()).isNotNull();
  }

  @Test
  void aCatalogThatFailsShowsNoSecretAndHoldsUpNoMirror() throws IOException {
    settings.putAll(
        Map.of(PREFIX + "type", "jdbc", PREFIX + "uri", uri + "?user=postgres&password=hunter2"));
    writer("w").write(ORDERS, insert(1L, "a")).commit();
    assertThat(attempt("mirror").refusal())
        .contains("mirror.iceberg.catalog", "password authentication failed")
        .doesNotContain("hunter2");
    assertShown(OutsideReader.JAVA, "db.orders");
  }

  private void use(String type) {
    settings.putAll(Map.of("mirror.formats", "iceberg", PREFIX + "type", type));
    settings.putAll(
        type.equals("rest")
            ? Map.of(PREFIX + "uri", rest.uri())
            : Map.of(
                PREFIX + "uri",
                uri,
                PREFIX + "jdbc.user",
                ThrowawayPostgres.USER,
                PREFIX + "jdbc.password",
                postgres.password()));
  }

  private void assertFollowed(String... tables) throws IOException {
    lockstep("mirror");
    assertThat(catalog.listTables(Namespace.of("db")).stream().map(TableIdentifier::name))
        .containsExactlyInAnyOrder(tables);
    for (String table : tables) {
      readCopy("db." + table)
          .assertEqualTo(Shown.of(latest().table(new TableName("db", table))), table);
    }
    assertThat(readCopy("_lockstep.iceberg_versions").rows())
        .hasSameSizeAs(tables)
        .allSatisfy(
            line ->
                assertThat(line.get(3))
                    .isEqualTo(
                        Long.toString(
                            copyOf((String) line.get(1)).currentSnapshot().snapshotId())));
  }

  private Shown readCopy(String table) throws IOException {
    return Shown.of(
        ReaderProcess.java().ask("iceberg", copyOf(table).metadataFileLocation(), null));
  }

  private TableMetadata copyOf(String table) {
    return ((HasTableOperations) catalog.loadTable(TableIdentifier.parse(table)))
        .operations()
        .current();
  }
}
