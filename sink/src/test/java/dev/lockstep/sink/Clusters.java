package dev.lockstep.sink;

import static org.awaitility.Awaitility.await;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.testutils.MiniClusterResourceConfiguration;
import org.apache.flink.test.junit5.MiniClusterExtension;

/** What tests on Flink's own test cluster share. */
final class Clusters {
  private Clusters() {}

  static MiniClusterExtension onLoopback() {
    Configuration loopback = new Configuration();
    for (String address :
        List.of(
            "rest.address", "rest.bind-address", "jobmanager.bind-host", "taskmanager.bind-host")) {
      loopback.setString(address, "127.0.0.1");
    }
    loopback.setString("taskmanager.memory.managed.size", "512m");
    return new MiniClusterExtension(
        new MiniClusterResourceConfiguration.Builder()
            .setConfiguration(loopback)
            .setNumberSlotsPerTaskManager(8)
            .build());
  }

  static void until(org.awaitility.core.ThrowingRunnable assertion) {
    await()
        .pollInterval(Duration.ofMillis(10))
        .atMost(Duration.ofMinutes(1))
        .untilAsserted(assertion);
  }

  static String savepointAndStop(JobClient job, Path folder) throws Exception {
    return job.stopWithSavepoint(false, folder.toUri().toString(), SavepointFormatType.CANONICAL)
        .get();
  }

  /** Cancels a job unless it has ended, and waits for its end either way. */
  static void stop(JobClient job) {
    job.cancel().exceptionally(ended -> null).join();
    job.getJobExecutionResult().exceptionally(failure -> null).join();
  }
}
