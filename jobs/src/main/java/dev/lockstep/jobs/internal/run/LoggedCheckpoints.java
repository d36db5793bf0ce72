package dev.lockstep.jobs.internal.run;

import static java.util.Objects.requireNonNull;

import dev.lockstep.table.internal.storage.RandomIds;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flink.api.common.JobID;
import org.apache.flink.runtime.jobgraph.SavepointRestoreSettings;
import org.apache.flink.runtime.state.CheckpointMetadataOutputStream;
import org.apache.flink.runtime.state.CheckpointStorage;
import org.apache.flink.runtime.state.CheckpointStorageAccess;
import org.apache.flink.runtime.state.CheckpointStorageLocation;
import org.apache.flink.runtime.state.CompletedCheckpointStorageLocation;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.runtime.state.memory.ByteStreamStateHandle;
import org.apache.flink.runtime.state.memory.MemoryBackendCheckpointStorageAccess;
import org.apache.flink.runtime.state.memory.NonPersistentMetadataCheckpointStorageLocation;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.jspecify.annotations.Nullable;

/**
 * Has an embedded Flink keep its checkpoints in a {@link CheckpointLog}. So they can lie on any
 * storage that a warehouse can, with the same settings and no file system plugin.
 */
final class LoggedCheckpoints implements CheckpointStorage, AutoCloseable {
  private static final long serialVersionUID = 1L;

  /** Flink copies this object by serializing it, within this process. */
  private static final Map<String, CheckpointLog> LOGS = new ConcurrentHashMap<>();

  private final String key = RandomIds.next();
  private final @Nullable Stored restored;

  LoggedCheckpoints(CheckpointLog log, Optional<CheckpointLog.Checkpoint> restored) {
    this.restored = restored.map(Stored::of).orElse(null);
    LOGS.put(key, log);
  }

  void applyTo(StreamGraph job) {
    job.setCheckpointStorage(this);
    if (restored != null) {
      job.setSavepointRestoreSettings(
          SavepointRestoreSettings.forPath(restored.getExternalPointer()));
    }
  }

  @Override
  public CompletedCheckpointStorageLocation resolveCheckpoint(String pointer) {
    return requireNonNull(restored);
  }

  @Override
  public CheckpointStorageAccess createCheckpointStorage(JobID job) throws IOException {
    return new MemoryBackendCheckpointStorageAccess(job, null, null, true, Integer.MAX_VALUE) {
      @Override
      public CompletedCheckpointStorageLocation resolveCheckpoint(String pointer) {
        return LoggedCheckpoints.this.resolveCheckpoint(pointer);
      }

      @Override
      public CheckpointStorageLocation initializeLocationForSavepoint(long id, String target) {
        return initializeLocationForCheckpoint(id);
      }

      @Override
      public CheckpointStorageLocation initializeLocationForCheckpoint(long id) {
        return new NonPersistentMetadataCheckpointStorageLocation(Integer.MAX_VALUE) {
          @Override
          public CheckpointMetadataOutputStream createMetadataOutputStream() {
            return new Appending(requireNonNull(LOGS.get(key)));
          }
        };
      }
    };
  }

  @Override
  public void close() {
    LOGS.remove(key);
  }

  /** The log deletes its own files. */
  private record Stored(String getExternalPointer, StreamStateHandle getMetadataHandle)
      implements CompletedCheckpointStorageLocation {
    static Stored of(CheckpointLog.Checkpoint checkpoint) {
      return new Stored(
          checkpoint.location(),
          new ByteStreamStateHandle(checkpoint.location(), checkpoint.content()));
    }

    @Override
    public void disposeStorageLocation() {}
  }

  private static final class Appending extends CheckpointMetadataOutputStream {
    private final CheckpointLog log;
    private final ByteArrayOutputStream content = new ByteArrayOutputStream();

    Appending(CheckpointLog log) {
      this.log = log;
    }

    @Override
    public void write(int value) {
      content.write(value);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) {
      content.write(bytes, offset, length);
    }

    @Override
    public long getPos() {
      return content.size();
    }

    @Override
    public CompletedCheckpointStorageLocation closeAndFinalizeCheckpoint() throws IOException {
      return Stored.of(log.append(content.toByteArray()));
    }

    @Override
    public void flush() {}

    @Override
    public void sync() {}

    @Override
    public void close() {}
  }
}
