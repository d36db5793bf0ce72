package dev.lockstep.jobs;

import dev.lockstep.jobs.internal.cluster.ClusterJobs;

/**
 * The entry point of {@code lockstep-jobs.jar}, for Flink's application mode. Its arguments are
 * {@code run PIPELINE.yaml}, {@code maintain PIPELINE.yaml} or {@code sql SCRIPT.sql}.
 */
public final class Application {
  private Application() {}

  public static void main(String[] arguments) throws Exception {
    ClusterJobs.submit(arguments);
  }
}
