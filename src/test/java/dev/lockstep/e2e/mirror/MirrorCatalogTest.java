package dev.lockstep.e2e.mirror;

import static dev.lockstep.table.testing.PlainRows.delete;
import static dev.lockstep.table.testing.PlainRows.insert;
import static dev.lockstep.table.testing.RandomValues.type;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.committer.testing.Lakes;
import dev.lockstep.committer.testing.TestWriter;
import dev.lockstep.table.TableDefinition;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.apache.commons.io.FileUtils;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.expressions.Expressions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MirrorCatalogTest extends CataloguedLakeTest {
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
    assertThat(copyOf("db.lines").refs()).containsKey("c" + latest().commit());
    assertThat(copyOf("db.orders").properties().keySet())
        .filteredOn(key -> key.endsWith(".path"))
        .hasSize(type.equals("rest") ? 0 : 2);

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
    takeGuardsOff("db.orders");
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

  @Test
  void aCopyOfTheWarehouseLeavesTheOriginalsTablesAlone(@TempDir Path copy) throws IOException {
    use("rest");
    writer("w").write(ORDERS, insert(1L, "a")).commit();
    lockstep("mirror");
    String registered = copyOf("db.orders").metadataFileLocation();
    FileUtils.copyDirectory(lake.toFile(), copy.toFile());

    assertThat(attemptOn(copy, "mirror").err()).contains("another table of that name");
    assertThat(attemptOn(copy, "mirror", "--remove").code()).isZero();

    assertThat(copyOf("db.orders").metadataFileLocation()).isEqualTo(registered);
    assertFollowed("orders");
  }
}
