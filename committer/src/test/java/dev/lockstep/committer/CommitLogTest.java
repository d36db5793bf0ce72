package dev.lockstep.committer;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.committer.internal.timeline.Commit;
import dev.lockstep.committer.internal.timeline.CommitLog;
import dev.lockstep.table.internal.storage.LocalStorage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.apache.flink.util.FileUtils;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CommitLogTest {
  /** A commit without files is large where it holds a pipeline's state. */
  @ParameterizedTest
  @CsvSource({"20, 500000", "600, 1"})
  void itRemembersOnlyTheLastFewMegabytesOfCommits(int commits, int bytes, @TempDir Path folder)
      throws IOException {
    CommitLog log = new CommitLog(new LocalStorage(folder));
    for (long number = 1; number <= commits; number++) {
      log.create(new Commit(number, "x".repeat(bytes), "", 0, List.of(), 0));
    }
    FileUtils.cleanDirectory(folder.toFile());
    assertThat(log.find(commits - 10)).isPresent();
    assertThat(log.find(1)).isEmpty();
  }
}
