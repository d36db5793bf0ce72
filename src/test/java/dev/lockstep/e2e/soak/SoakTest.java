package dev.lockstep.e2e.soak;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Iterables;
import com.google.common.collect.LinkedListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Lists;
import dev.lockstep.table.internal.storage.Storage;
import dev.lockstep.table.testing.Seeds;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/** Only {@code bin/soak} runs these, since they need both cores for minutes. */
@Timeout(value = 30, unit = TimeUnit.DAYS)
class SoakTest {
  private static final Duration SAMPLE_INTERVAL = Duration.ofMinutes(5);

  @TempDir Path folder;

  /** The checker must outlast the longest pause, so that is the retention. */
  @Test
  @EnabledIfSystemProperty(named = "soak.faults", matches = "\\d+")
  void everyCommitHoldsThroughFaultsAndAPlantedOneIsNoticed() throws Exception {
    try (Soak soak = new Soak(folder, Duration.ofMinutes(4), Seeds.one())) {
      soak.awaitRecovery();
      soak.inject(Integer.getInteger("soak.faults"));
      soak.deployment.services.forEach(
          service -> assertThatCode(service::supervise).doesNotThrowAnyException());
      assertThat(soak.deployment.command("verify").code()).isZero();

      soak.say("Planting a row that the database never had.");
      soak.deployment.command("sql", "-e", "INSERT INTO public.steps (id) VALUES (-1)").lines();
      assertThatThrownBy(() -> soak.runFor(Duration.ofMinutes(2)))
          .cause()
          .hasMessageContainingAll("the states of public at tick", "steps");
    }
  }

  @Test
  @EnabledIfSystemProperty(named = "soak.minutes", matches = "\\d+")
  void anUndisturbedRunLevelsOff() throws Exception {
    ListMultimap<String, Long> samples = LinkedListMultimap.create();
    try (Soak soak = new Soak(folder, Duration.ofMinutes(2), Seeds.one())) {
      for (long left = Long.getLong("soak.minutes") / SAMPLE_INTERVAL.toMinutes();
          left > 0;
          left--) {
        soak.runFor(SAMPLE_INTERVAL);
        for (Service service : soak.deployment.services) {
          Service.Usage usage = service.usage();
          samples.put(service.name + ", heap in MB", usage.heapBytes() >> 20);
          samples.put(service.name + ", threads", usage.threads());
          samples.put(service.name + ", open files", usage.openFiles());
        }
        List<Storage.Entry> files = soak.deployment.files();
        samples.put("warehouse, files", (long) files.size());
        samples.put(
            "warehouse, metadata in KB",
            files.stream()
                    .filter(file -> !file.path().contains("/data/"))
                    .mapToLong(Storage.Entry::bytes)
                    .sum()
                >> 10);
        soak.say("%s", samples);
      }
      soak.awaitRecovery();
    }
    samples
        .asMap()
        .forEach(
            (what, values) -> {
              List<List<Long>> thirds =
                  Lists.partition(List.copyOf(values), (values.size() + 2) / 3);
              assertThat(Collections.max(Iterables.getLast(thirds)))
                  .as("%s: %s", what, values)
                  .isLessThanOrEqualTo(Collections.max(thirds.get(1)) * 5 / 4 + 5);
            });
  }
}
