package dev.lockstep.e2e;

import static dev.lockstep.table.testing.PlainRows.insert;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.cli.testing.Outcome;
import dev.lockstep.committer.Warehouse;
import dev.lockstep.committer.testing.Lakes;
import dev.lockstep.committer.testing.TestWriter;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.internal.storage.LocalStorage;
import dev.lockstep.table.testing.ChildJvm;
import dev.lockstep.table.testing.PlainRows;
import dev.lockstep.table.testing.Seeds;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Random;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.flink.table.data.RowData;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Data that is several times the heap. */
class SmallHeapTest {
  @TempDir Path folder;

  @Test
  void aTableWhoseEveryKeyWasUpdatedTwentyTimesIsReadAndCompactedIn64Megabytes() throws Exception {
    Path lake = folder.resolve("lake");
    TableDefinition table = Lakes.keyValueBuilder("db.t").option("buckets", "1").build();
    TestWriter writer = new TestWriter(new LocalStorage(lake), "w");
    Random random = new Random(Seeds.one());
    byte[] noise = new byte[120];
    for (int version = 0; version <= 20; version++) {
      List<RowData> rows = new ArrayList<>();
      for (long id = 0; id < 100_000; id++) {
        random.nextBytes(noise);
        rows.add(insert(id, "v" + version + " " + Base64.getEncoder().encodeToString(noise)));
      }
      writer.write(table, rows.toArray(RowData[]::new)).commit();
    }
    String main = "dev.lockstep.jobs.Main";
    List<String> merged =
        java("-Xmx64m", main, "scan", "-w", lake.toString(), "db.t", "--format", "csv");
    assertThat(merged.stream().filter(line -> line.contains(",v20 ")).count()).isEqualTo(100_000);

    java("-Xmx64m", main, "compact", "-w", lake.toString(), "--full");
    assertThat(Outcome.of("files", "-w", lake, "db.t").lines()).hasSize(2);
    assertThat(
            java("-Xmx64m", main, "scan", "-w", lake.toString(), "db.t", "--format", "csv")
                .equals(merged))
        .isTrue();
  }

  @Test
  void aThousandTablesShareOneBudgetIn512MegabytesAndHotOnesAreSpread() throws Exception {
    Path lake = folder.resolve("lake");
    java("-Xmx512m", ManyTablesJob.class.getName(), lake.toString());
    try (Warehouse warehouse = Warehouse.open(lake.toString())) {
      assertThat(warehouse.latest().tables()).hasSize(1000);
      for (int hot = 0; hot < 5; hot++) {
        assertThat(
                PlainRows.drain(warehouse.latest().table("db.t" + hot).scan().select("id").open())
                    .size())
            .isEqualTo(ManyTablesJob.HOT_ROWS);
        assertThat(
                Lakes.dataFiles(lake.resolve("db/t" + hot)).stream()
                    .map(file -> file.getFileName().toString().split("-")[2])
                    .distinct())
            .as("the tasks that wrote it")
            .hasSizeGreaterThanOrEqualTo(2);
      }
    }
  }

  private List<String> java(String... arguments) throws Exception {
    Process process =
        ChildJvm.of(ArrayUtils.addFirst(arguments, "-XX:+ExitOnOutOfMemoryError"))
            .redirectOutput(folder.resolve("out").toFile())
            .redirectError(folder.resolve("err").toFile())
            .start();
    try {
      return new Outcome(
              process.waitFor(),
              Files.readString(folder.resolve("out")),
              Files.readString(folder.resolve("err")))
          .lines();
    } finally {
      process.destroyForcibly();
    }
  }
}
