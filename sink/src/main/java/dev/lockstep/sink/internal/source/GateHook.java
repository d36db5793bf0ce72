package dev.lockstep.sink.internal.source;

import static java.util.Objects.requireNonNull;

import dev.lockstep.sink.internal.FlinkInternals;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.runtime.checkpoint.CheckpointCoordinator;
import org.apache.flink.runtime.checkpoint.CheckpointProperties;
import org.apache.flink.runtime.checkpoint.MasterTriggerRestoreHook;
import org.apache.flink.runtime.checkpoint.PendingCheckpoint;
import org.apache.flink.runtime.operators.coordination.OperatorCoordinator;
import org.apache.flink.util.FlinkRuntimeException;
import org.jspecify.annotations.Nullable;

/**
 * Makes a job's checkpoints wait at a {@link CommitGate}. Flink calls a master hook after it has
 * taken the enumerators' snapshots and before it sends barriers, and still hands them the readers'
 * events meanwhile. The hook adds nothing to a checkpoint, nor any operator to the job.
 *
 * <p>A checkpoint that expires fails its job, and one that a hook turns down does not. So the hook
 * waits for only a part of the timeout.
 *
 * <p>A {@code SELECT} commits nothing, and its client keeps all rows in memory until their
 * checkpoint. So its checkpoints wait briefly, and then go ahead inside the commit.
 */
final class GateHook implements MasterTriggerRestoreHook<@Nullable Void> {
  private static final int PARTS_OF_TIMEOUT = 4;
  private static final long QUERY_MILLIS = 1_000;

  /** Flink's name for the only sink of a {@code SELECT}. */
  private static final String QUERY_SINK = "Sink: Collect table sink";

  private final String id;
  private final CommitGate gate;
  private final CheckpointCoordinator checkpoints;

  private GateHook(String id, CommitGate gate, CheckpointCoordinator checkpoints) {
    this.id = id;
    this.gate = gate;
    this.checkpoints = checkpoints;
  }

  /** The gate that a job has for a warehouse, which its first enumerator to start installs. */
  static CommitGate gateOf(SplitEnumeratorContext<?> enumerator, String warehouse) {
    OperatorCoordinator.Context job = FlinkInternals.jobOf(enumerator);
    CheckpointCoordinator checkpoints = job.getCheckpointCoordinator();
    String id = "lockstep-commit-gate-" + warehouse;
    job.getCoordinatorStore()
        .putIfAbsent(
            id,
            new CommitGate(checkpoints != null && checkpoints.isPeriodicCheckpointingConfigured()));
    CommitGate gate = (CommitGate) requireNonNull(job.getCoordinatorStore().get(id));
    if (checkpoints != null) {
      checkpoints.addMasterHook(new GateHook(id, gate, checkpoints));
    }
    return gate;
  }

  @Override
  public String getIdentifier() {
    return id;
  }

  @Override
  public CompletableFuture<@Nullable Void> triggerCheckpoint(
      long checkpoint, long timestamp, Executor executor) {
    PendingCheckpoint pending = checkpoints.getPendingCheckpoints().get(checkpoint);
    boolean stopsJob =
        pending != null
            && ((CheckpointProperties) FlinkInternals.get(pending, "getProps")).isSynchronous();
    boolean query = pending != null && isOfQuery(pending);
    long patience = checkpoints.getCheckpointTimeout() / PARTS_OF_TIMEOUT;
    return gate.await(checkpoint, stopsJob)
        .completeOnTimeout(
            false, query ? Math.min(patience, QUERY_MILLIS) : patience, TimeUnit.MILLISECONDS)
        .thenAcceptAsync(
            whole -> {
              if (!whole && query) {
                gate.release(checkpoint);
              } else if (!whole) {
                gate.giveUp(checkpoint);
                throw new FlinkRuntimeException(
                    "Lockstep takes no checkpoint or savepoint inside a commit, and the job is still reading up to commit %d. The job goes on. Try a savepoint again later, or raise execution.checkpointing.timeout for it to wait longer."
                        .formatted(gate.cut()));
              }
            },
            executor);
  }

  @Override
  public void restoreCheckpoint(long checkpoint, @Nullable Void nothing) {}

  @Override
  public @Nullable SimpleVersionedSerializer<@Nullable Void> createCheckpointDataSerializer() {
    return null;
  }

  private static boolean isOfQuery(PendingCheckpoint checkpoint) {
    return checkpoint.getCheckpointPlan().getTasksToCommitTo().stream()
        .anyMatch(task -> task.getTaskName().endsWith(QUERY_SINK));
  }
}
