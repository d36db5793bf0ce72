package dev.lockstep.jobs.internal.run;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.table.testing.ChildJvm;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.junit.jupiter.api.Test;

class ScratchFolderTest {
  /** Has a folder until it is killed, or the test's process ends. */
  static final class Holder {
    public static void main(String[] arguments) throws IOException {
      try (ScratchFolder scratch = ScratchFolder.create()) {
        System.out.println(scratch.path);
        System.in.readAllBytes();
      }
    }

    private Holder() {}
  }

  @Test
  void theNextJobDeletesAKilledOnesFolderAndNoneThatIsInUse() throws Exception {
    Process other =
        ChildJvm.of(
                "-Djava.io.tmpdir=" + System.getProperty("java.io.tmpdir"), Holder.class.getName())
            .start();
    Path theirs = Path.of(other.inputReader(UTF_8).readLine());
    try (ScratchFolder own = ScratchFolder.create()) {
      assertThat(theirs).exists();

      other.destroyForcibly().waitFor();
      ScratchFolder.create().close();
      assertThat(theirs).doesNotExist();
      assertThat(own.path).exists();
    }
  }

  @Test
  void flinkKeepsItsFilesThereUnlessToldOtherwise() throws Exception {
    Configuration flink = EmbeddedFlink.configure(new Configuration(), Map.of());
    StreamExecutionEnvironment job = new StreamExecutionEnvironment(flink);
    job.fromData(1).sinkTo(new DiscardingSink<>());
    try (ScratchFolder scratch = ScratchFolder.create();
        EmbeddedFlink unused =
            EmbeddedFlink.start(job.getStreamGraph().getJobGraph(), scratch.addTo(flink))) {
      assertThat(scratch.path)
          .isDirectoryContaining("glob:**/flink-web*")
          .isDirectoryContaining("glob:**/flink-io*")
          .isDirectoryContaining("glob:**/minicluster*");
      assertThat(scratch.addTo(flink.set(CoreOptions.TMP_DIRS, "/big")).get(CoreOptions.TMP_DIRS))
          .isEqualTo("/big");
    }
  }
}
