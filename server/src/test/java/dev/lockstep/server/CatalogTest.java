package dev.lockstep.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.lockstep.committer.internal.publish.Publisher;
import dev.lockstep.committer.internal.publish.Tags;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.timeline.Pins;
import dev.lockstep.committer.testing.Lakes;
import dev.lockstep.committer.testing.TestWriter;
import dev.lockstep.compaction.internal.clean.Cleaner;
import dev.lockstep.mirror.internal.Mirror;
import dev.lockstep.mirror.internal.MirrorHistory;
import dev.lockstep.mirror.internal.MirrorOptions;
import dev.lockstep.mirror.internal.iceberg.StorageIo;
import dev.lockstep.table.internal.config.Options;
import dev.lockstep.table.internal.storage.LocalStorage;
import java.io.IOException;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.rest.RESTCatalog;
import org.apache.iceberg.rest.responses.ErrorResponseParser;
import org.junit.jupiter.api.Test;

/**
 * The catalog through Iceberg's own client. The end-to-end suite reads its rows with other engines.
 */
class CatalogTest extends ServerTest {
  private static final TableIdentifier WALLETS = TableIdentifier.of("default", "wallets");

  @Test
  void aClientKeepsTheCommitAtWhichItConnected() throws Exception {
    RESTCatalog pinned = catalog("lake");
    RESTCatalog moving = catalog("lake@latest");
    embedded("DELETE FROM wallets WHERE owner = 1; CREATE TABLE later (x INT)");
    assertThat(rows(moving, WALLETS)).isOne();
    assertThat(rows(pinned, WALLETS)).isEqualTo(2);
    assertThat(pinned.listTables(Namespace.of("default"))).containsExactly(WALLETS);
    assertThat(pinned.tableExists(TableIdentifier.of("default", "later"))).isFalse();
    assertThat(rows(catalog(""), TableIdentifier.of("default", "later"))).isZero();
  }

  @Test
  void aNamePicksACommitThatNoRoundHasMirrored() throws Exception {
    embedded("DELETE FROM wallets WHERE owner = 1");
    long commit = timeline().latest().head().number();
    embedded("INSERT INTO wallets VALUES (3, 1), (4, 1)");
    RESTCatalog newest = catalog("");
    assertThat(rows(catalog("lake@" + commit), WALLETS)).isOne();
    assertThat(rows(newest, TableIdentifier.of("default@" + commit, "wallets"))).isOne();
    assertThat(rows(newest, WALLETS)).isEqualTo(3);
    assertThat(newest.loadTable(WALLETS).snapshots()).hasSize(1);
    assertThatThrownBy(() -> catalog("lake@999")).hasMessageContaining("no commit 999");
    assertThatThrownBy(() -> catalog("lake@nothing")).hasMessageContaining("no tag 'nothing'");
  }

  @Test
  void aTagOutlivesItsCommitAndWhatWasServedGoesWithIt() throws Exception {
    embedded("DELETE FROM wallets WHERE owner = 1");
    Tags tags = new Tags(new Publisher(timeline(), TestWriter.HASTY));
    tags.create("audit", Tags.latest(timeline()));
    assertThat(rows(catalog("lake@audit"), WALLETS)).isOne();
    replaceAllAndClean();
    assertThat(rows(catalog("lake@audit"), WALLETS)).isOne();
    tags.drop("audit");
    replaceAllAndClean();
    assertThat(lake.resolve("_lockstep/served")).isEmptyDirectory();
  }

  @Test
  void aCommitThatIsInUseOutlivesTheRetentionOnEveryServer() throws Exception {
    RESTCatalog early = catalog("");
    String commit = early.loadNamespaceMetadata(Namespace.of("default")).get("lockstep.commit");
    replaceAllAndClean();
    assertThat(timeline().latest().head().horizon()).isGreaterThan(Long.parseLong(commit));
    assertThat(rows(early, WALLETS)).isEqualTo(2);
    serve();
    assertThat(rows(catalog("lake@" + commit), WALLETS)).isEqualTo(2);
    serve("server.catalog.max-age=100ms");
    await()
        .untilAsserted(
            () ->
                assertThatThrownBy(() -> catalog("lake@" + commit))
                    .hasMessageContaining("has expired. Connect again"));
  }

  @Test
  void aCommitThatNobodyUsesIsLetGo() throws Exception {
    serve("server.catalog.lease=100ms");
    RESTCatalog early = catalog("");
    assertThat(rows(early, WALLETS)).isEqualTo(2);
    await().until(() -> new Pins(storage()).list().stream().allMatch(Pins.Pin::hasLapsed));
    replaceAllAndClean();
    assertThatThrownBy(() -> early.loadTable(WALLETS)).hasMessageContaining("has expired");
    assertThat(lake.resolve("_lockstep/served")).isEmptyDirectory();
  }

  @Test
  void aTableThatIsDroppedLaterStaysReadable() throws Exception {
    RESTCatalog early = catalog("");
    assertThat(rows(early, WALLETS)).isEqualTo(2);
    embedded("DROP TABLE wallets");
    assertThat(catalog("").tableExists(WALLETS)).isFalse();
    assertThat(rows(early, WALLETS)).isEqualTo(2);
  }

  @Test
  void filesThatLackANewDefaultAreRewrittenFirst() throws Exception {
    embedded("ALTER TABLE wallets ADD COLUMN state STRING DEFAULT 'open'");
    long altered = timeline().latest().head().number();
    assertThat(rows(catalog(""), WALLETS)).isEqualTo(2);
    assertThatThrownBy(() -> catalog("lake@" + altered).loadTable(WALLETS))
        .hasMessageContaining("would misread");
  }

  @Test
  void oddNamesAreFound() throws Exception {
    embedded("CREATE SCHEMA \"a b@c+é\"; CREATE TABLE \"a b@c+é\".\"x/y %+z\" AS SELECT 1 AS one");
    assertThat(rows(catalog(""), TableIdentifier.of("a b@c+é", "x/y %+z"))).isOne();
  }

  @Test
  void everyWriteIsRefused() throws Exception {
    RESTCatalog catalog = catalog("");
    assertThatThrownBy(() -> catalog.dropTable(WALLETS))
        .isInstanceOf(UnsupportedOperationException.class);
    for (String method : List.of("POST", "PUT", "DELETE")) {
      HttpRequest write =
          HttpRequest.newBuilder(server.uri().resolve("/v1/namespaces/default/tables/wallets"))
              .method(method, HttpRequest.BodyPublishers.ofString("{}"))
              .build();
      assertThat(
              ErrorResponseParser.fromJson(
                  HTTP.send(write, HttpResponse.BodyHandlers.ofString()).body()))
          .extracting("code", "type")
          .containsExactly(403, "ForbiddenException");
    }
  }

  @Test
  void aTableThatHasNotChangedIsNotSentAgain() throws Exception {
    String path = "/v1/namespaces/default/tables/wallets";
    String tag = get(path).headers().firstValue("ETag").orElseThrow();
    assertThat(get(path, "If-None-Match", tag).statusCode()).isEqualTo(304);
    embedded("DELETE FROM wallets");
    assertThat(get(path, "If-None-Match", tag).statusCode()).isEqualTo(200);
  }

  private RESTCatalog catalog(String warehouse) throws IOException {
    RESTCatalog catalog = closing(new RESTCatalog());
    catalog.initialize(
        "lake",
        Map.of(
            "uri",
            server.uri().toString(),
            "warehouse",
            warehouse,
            "io-impl",
            "org.apache.iceberg.inmemory.InMemoryFileIO"));
    return catalog;
  }

  /** Counts by the manifests, whose files must all be there. */
  private long rows(RESTCatalog catalog, TableIdentifier name) throws IOException {
    String metadata =
        ((HasTableOperations) catalog.loadTable(name))
            .operations()
            .current()
            .metadataFileLocation();
    StorageIo io = new StorageIo(new LocalStorage(lake));
    long rows = 0;
    try (CloseableIterable<FileScanTask> tasks =
        new BaseTable(new StaticTableOperations(metadata, io), "t").newScan().planFiles()) {
      for (FileScanTask task : tasks) {
        assertThat(Stream.concat(Stream.of(task.file()), task.deletes().stream()))
            .allMatch(file -> io.newInputFile(file.location()).exists());
        rows +=
            task.file().recordCount()
                - task.deletes().stream().mapToLong(DeleteFile::recordCount).sum();
      }
    }
    return rows;
  }

  private Timeline timeline() throws IOException {
    return Timeline.create(new LocalStorage(lake));
  }

  private void replaceAllAndClean() throws Exception {
    Lakes.configure(lake, Lakes.NO_HISTORY);
    embedded("TRUNCATE wallets; INSERT INTO wallets VALUES (7, 7), (8, 8), (9, 9)");
    Publisher publisher = new Publisher(timeline(), TestWriter.HASTY);
    try (Mirror mirror =
        new Mirror(
            publisher, Options.parse(Map.of("mirror.formats", "iceberg"), MirrorOptions.ALL))) {
      mirror.catchUp();
    }
    new Cleaner(publisher, Options.NONE, new MirrorHistory(Options.NONE)).expire(false);
  }
}
