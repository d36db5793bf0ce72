package dev.lockstep.source.internal.runtime;

import dev.lockstep.committer.internal.publish.TableFolders;
import dev.lockstep.source.internal.load.Reload;
import dev.lockstep.table.internal.storage.Storage;
import dev.lockstep.table.internal.storage.StoredJson;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A pipeline's own files in its warehouse: users' requests, and its heartbeat. */
public record PipelineFolder(Storage storage, String path) {

  /**
   * What a running pipeline knows beyond its last commit. Times are in milliseconds since 1970.
   *
   * @param lullMillis how much later than usual the next beat may come, while there are no commits
   * @param rightAsOf the source time up to which its live tables are right
   * @param rightThrough the same as a position in the log
   * @param retainedLogBytes how much log the source keeps for it, if it keeps any
   * @param stall what keeps its log from going on, with the cure
   */
  public record Heartbeat(
      long time,
      long lullMillis,
      long rightAsOf,
      @Nullable String rightThrough,
      @Nullable Long retainedLogBytes,
      long rescuedValues,
      @Nullable String stall,
      boolean ended) {}

  public static PipelineFolder of(Storage storage, String name) {
    return new PipelineFolder(storage, "_lockstep/pipelines/" + folderName(name));
  }

  /** Different names give different folders. */
  public static String folderName(String name) {
    String plain = TableFolders.plain(name);
    return plain.equals(name) ? plain : plain + "-" + HexFormat.of().toHexDigits(name.hashCode());
  }

  public void request(Reload reload) throws IOException {
    storage.replace(pathOf(reload), StoredJson.encode(reload));
  }

  /** Oldest first. The commits say which have been done. */
  public List<Reload> requests() throws IOException {
    List<Reload> requests = new ArrayList<>();
    for (String name : storage.list(path + "/requests")) {
      if (name.endsWith(".json")) {
        StoredJson.find(storage, path + "/requests/" + name, Reload.class).ifPresent(requests::add);
      }
    }
    return requests;
  }

  void withdraw(Reload reload) throws IOException {
    storage.delete(pathOf(reload));
  }

  void beat(Heartbeat heartbeat) throws IOException {
    storage.replace(path + "/heartbeat.json", StoredJson.encode(heartbeat));
  }

  Optional<Heartbeat> heartbeat() throws IOException {
    return StoredJson.find(storage, path + "/heartbeat.json", Heartbeat.class);
  }

  private String pathOf(Reload reload) {
    return path + "/requests/" + reload.id() + ".json";
  }
}
