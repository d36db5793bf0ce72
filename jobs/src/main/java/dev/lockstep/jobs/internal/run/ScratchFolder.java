package dev.lockstep.jobs.internal.run;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.configuration.WebOptions;
import org.apache.flink.util.FileUtils;

/**
 * The temporary files of an embedded job, of which Flink's own take over 20 MB. The folder is
 * locked while its job runs, and the next job deletes those that killed processes have left.
 */
final class ScratchFolder implements Closeable {
  private static final String PREFIX = "lockstep-run";
  private static final String LOCK = "lock";

  /** A process loses its lock on a file when it closes any channel to it, so these are skipped. */
  private static final Set<Path> OF_THIS_PROCESS = new HashSet<>();

  final Path path;
  private final FileChannel lock;

  private ScratchFolder(Path path, FileChannel lock) {
    this.path = path;
    this.lock = lock;
  }

  static synchronized ScratchFolder create() throws IOException {
    Path path = Files.createTempDirectory(PREFIX);
    // The file gets its name only once it is locked.
    Path unnamed = path.resolve(LOCK + ".new");
    FileChannel lock = FileChannel.open(unnamed, CREATE_NEW, WRITE);
    lock.lock();
    Files.move(unnamed, path.resolve(LOCK));
    OF_THIS_PROCESS.add(path);
    try (DirectoryStream<Path> all = Files.newDirectoryStream(path.getParent(), PREFIX + "*")) {
      for (Path other : all) {
        if (!OF_THIS_PROCESS.contains(other) && isLeftOver(other, path)) {
          FileUtils.deleteDirectoryQuietly(other.toFile());
        }
      }
    }
    return new ScratchFolder(path, lock);
  }

  /** Has Flink keep its temporary files here, unless the user has named a place. */
  Configuration addTo(Configuration flink) {
    Configuration all =
        new Configuration()
            .set(CoreOptions.TMP_DIRS, path.toString())
            .set(WebOptions.TMP_DIR, path.toString());
    all.addAll(flink);
    return all;
  }

  @Override
  public void close() throws IOException {
    synchronized (ScratchFolder.class) {
      try (lock) {
        FileUtils.deleteDirectory(path.toFile());
      } finally {
        OF_THIS_PROCESS.remove(path);
      }
    }
  }

  /** One that cannot be opened is another user's, or is just being made or deleted. */
  private static boolean isLeftOver(Path folder, Path own) {
    try {
      if (!Files.getOwner(folder, NOFOLLOW_LINKS).equals(Files.getOwner(own))) {
        return false;
      }
      try (FileChannel lock = FileChannel.open(folder.resolve(LOCK), WRITE)) {
        return lock.tryLock() != null;
      }
    } catch (IOException e) {
      return false;
    }
  }
}
