package dev.lockstep.jobs.internal.run;

import static java.util.Objects.requireNonNullElse;

import dev.lockstep.committer.internal.publish.TableFolders;
import dev.lockstep.committer.internal.timeline.WarehouseMarker;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.storage.Storage;
import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.flink.runtime.checkpoint.Checkpoints;
import org.apache.flink.runtime.checkpoint.metadata.CheckpointMetadata;
import org.apache.flink.util.FileUtils;
import org.jspecify.annotations.Nullable;

/**
 * Where a pipeline keeps its checkpoints and its log. That is inside its warehouse, so that the two
 * are moved, backed up and deleted together.
 */
final class StateFolder {
  private static final String METADATA = "_metadata";

  private final Path folder;
  private final Path checkpoints;

  /** {@code elsewhere} is Flink's checkpoint directory, if the user has set one. */
  StateFolder(
      Storage warehouse, WarehouseMarker marker, String pipeline, @Nullable String elsewhere) {
    String plain = TableFolders.plain(pipeline);
    String name =
        plain.equals(pipeline)
            ? plain
            : plain + "-" + HexFormat.of().toHexDigits(pipeline.hashCode());
    folder = Path.of(warehouse.location(), "_lockstep", "pipelines", name);
    checkpoints =
        elsewhere == null
            ? folder.resolve("checkpoints")
            : localPath(elsewhere).resolve(name + "-" + marker.id());
  }

  Path log() {
    return folder.resolve("flink.log");
  }

  Path checkpoints() {
    return checkpoints;
  }

  /** Keeps other runs of this pipeline out, until closed or until the process ends. */
  Closeable lock() throws IOException {
    Files.createDirectories(folder);
    FileChannel channel =
        FileChannel.open(
            folder.resolve("lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
    if (channel.tryLock() == null) {
      channel.close();
      throw new LockstepException(
          "This pipeline is already running: another process has locked %s. Stop that one first."
              .formatted(folder));
    }
    return channel;
  }

  /** The checkpoint or savepoint with the highest id. Ids go on rising from one run to the next. */
  Optional<Path> latest() throws IOException {
    TreeMap<Long, Path> byId = new TreeMap<>();
    for (Path checkpoint : completed()) {
      byId.put(idOf(checkpoint), checkpoint);
    }
    return Optional.ofNullable(byId.lastEntry()).map(Map.Entry::getValue);
  }

  Set<Path> completed() throws IOException {
    Set<Path> completed = new HashSet<>();
    for (Path job : children(checkpoints)) {
      children(job).stream()
          .filter(checkpoint -> Files.exists(checkpoint.resolve(METADATA)))
          .forEach(completed::add);
    }
    return completed;
  }

  /** Deletes what earlier runs left, apart from the run that a checkpoint belongs to. */
  void keepOnly(Optional<Path> checkpoint) throws IOException {
    for (Path job : children(checkpoints)) {
      boolean isFlinks = String.valueOf(job.getFileName()).matches("[0-9a-f]{32}");
      if (isFlinks && checkpoint.filter(kept -> kept.startsWith(job)).isEmpty()) {
        FileUtils.deleteDirectory(job.toFile());
      }
    }
  }

  private static long idOf(Path checkpoint) {
    Path file = checkpoint.resolve(METADATA);
    try (DataInputStream in =
        new DataInputStream(new BufferedInputStream(Files.newInputStream(file)))) {
      CheckpointMetadata metadata =
          Checkpoints.loadCheckpointMetadata(
              in, StateFolder.class.getClassLoader(), checkpoint.toUri().toString());
      return metadata.getCheckpointId();
    } catch (IOException | RuntimeException e) {
      throw new LockstepException(
          "The checkpoint %s is corrupt. Restore it from a backup, or run the pipeline with --reload."
              .formatted(file),
          e);
    }
  }

  private static List<Path> children(Path folder) throws IOException {
    if (!Files.isDirectory(folder)) {
      return List.of();
    }
    try (Stream<Path> children = Files.list(folder)) {
      return children.filter(Files::isDirectory).toList();
    }
  }

  private static Path localPath(String location) {
    org.apache.flink.core.fs.Path path = new org.apache.flink.core.fs.Path(location);
    if (!requireNonNullElse(path.toUri().getScheme(), "file").equals("file")) {
      throw new LockstepException("execution.checkpointing.dir must be a folder on local disk.");
    }
    return Path.of(path.getPath()).toAbsolutePath();
  }
}
