package dev.lockstep.mirror.internal;

import static dev.lockstep.table.testing.PlainRows.delete;
import static dev.lockstep.table.testing.PlainRows.insert;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.committer.testing.TestWriter;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.testing.FaultyStorage;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What goes wrong with one table's mirror stays with that mirror, and is made good. */
class TableFailuresTest extends MirroredTest {
  private TestWriter writer;

  @BeforeEach
  void writeTwoTables() throws IOException {
    writer = writer("w");
    writer.write(ORDERS, insert(1L, "a"), insert(2L, "a")).commit();
    writer.write(ORDERS, delete(2L, null)).write(LINES, insert(1L, "a")).commit();
  }

  @ParameterizedTest
  @ValueSource(strings = {"storage", "bug", "refusal"})
  void theOtherTablesGoOn(String kind) throws IOException {
    hook(
        new FaultyStorage.Hook() {
          @Override
          public void before(FaultyStorage.Call call) throws IOException {
            if (call.path().contains("db/orders")) {
              switch (kind) {
                case "storage" -> throw new IOException("broken");
                case "bug" -> throw new IllegalArgumentException("broken");
                default -> throw new LockstepException("broken");
              }
            }
          }
        });
    assertThat(mirror(storage()).refusals())
        .isNotEmpty()
        .allSatisfy(refusal -> assertThat(refusal).containsPattern("db.orders.*broken"));
    assertThat(icebergRows("db/lines")).isOne();
    assertThat(storage().list("db/lines/_delta_log")).hasSize(1);

    hook(FaultyStorage.NONE);
    assertThat(mirror(storage()).refusals()).isEmpty();
    assertThat(icebergRows("db/orders")).isOne();
  }

  @Test
  void aPassingFailureOfStorageCostsNoHistoryAndIsTriedAgain() throws IOException {
    try (Mirror mirror = new Mirror(publisher(storage()), OPTIONS)) {
      mirror.round();
      writer.write(ORDERS, insert(3L, "a")).commit();
      hook(
          new FaultyStorage.Hook() {
            @Override
            public void before(FaultyStorage.Call call) throws IOException {
              if (call.method().equals("replace") && call.path().endsWith(".avro")) {
                hook(FaultyStorage.NONE);
                throw new IOException("timed out");
              }
            }
          });
      assertThat(mirror.catchUp().refusals()).singleElement().asString().contains("timed out");
      assertThat(mirror.catchUp().refusals()).isEmpty();
    }
    assertThat(iceberg(storage(), "db/orders").snapshots()).hasSize(2);
    assertThat(icebergRows("db/orders")).isEqualTo(2);
  }

  @ParameterizedTest
  @ValueSource(strings = {".*", ".*avro", "v.*json", "version-hint.text"})
  void aRunningMirrorMakesAgainWhatWasSwept(String swept) throws IOException {
    try (Mirror mirror = new Mirror(publisher(storage()), OPTIONS)) {
      mirror.round();
      sweep(swept);
      mirror.round();
      assertThat(icebergRows("db/orders")).isOne();
      assertThat(mirror.round().versions()).isZero();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {".*-m0.avro", ".*snap.*", ".*deletes.*"})
  void aSweptMirrorStopsNeitherTheCleanerNorTheNextVersion(String swept) throws IOException {
    mirror(storage());
    sweep(swept);
    mirror(storage());
    assertThat(icebergRows("db/orders")).isOne();

    sweep(swept);
    writer.write(ORDERS, insert(3L, "a")).commit();
    clean(storage());
    mirror(storage());
    assertThat(icebergRows("db/orders")).isEqualTo(2);
  }

  @Test
  void aDamagedMirrorDoesNotStopTheCleaner() throws IOException {
    mirror(storage());
    Files.writeString(lake.resolve(TREE + "db/orders/metadata/v2.metadata.json"), "{");
    Files.writeString(lake.resolve("db/orders/_delta_log/00000000000000000000.json"), "{");
    compactFully();
    clean(storage());
    assertThat(storage().list("db/orders/data")).hasSize(1);
  }

  private void sweep(String pattern) throws IOException {
    String folder = TREE + "db/orders/metadata";
    List<String> names =
        storage().list(folder).stream().filter(name -> name.matches(pattern)).toList();
    assertThat(names).isNotEmpty();
    for (String name : names) {
      storage().delete(folder + "/" + name);
    }
  }
}
