package dev.lockstep.committer.internal.timeline;

import dev.lockstep.table.internal.storage.Storage;
import dev.lockstep.table.internal.storage.StoredJson;
import java.io.IOException;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BinaryOperator;

/**
 * The files of open instants. They tell recovery and operators what is under way; only a commit
 * decides an instant, so a file may outlive its instant's end.
 */
public final class InstantLog {
  private static final String FOLDER = "_lockstep/instants";

  private final Storage storage;

  public InstantLog(Storage storage) {
    this.storage = storage;
  }

  public void record(OpenInstant instant) throws IOException {
    storage.replace(path(instant.id(), instant.stage()), StoredJson.encode(instant));
  }

  /** Each instant that has a file, at its furthest stage. */
  public List<OpenInstant> list() throws IOException {
    Map<String, OpenInstant> instants = new TreeMap<>();
    for (String name : storage.list(FOLDER)) {
      if (Arrays.stream(OpenInstant.Stage.values())
          .anyMatch(stage -> name.endsWith(suffix(stage)))) {
        find(FOLDER + "/" + name)
            .ifPresent(
                found ->
                    instants.merge(
                        found.id(),
                        found,
                        BinaryOperator.maxBy(Comparator.comparing(OpenInstant::stage))));
      }
    }
    return List.copyOf(instants.values());
  }

  /** Removes the files of a decided instant, last the one that lists its data files. */
  public void forget(String instant) throws IOException {
    forget(instant, OpenInstant.Stage.REQUESTED);
    forget(instant, OpenInstant.Stage.INFLIGHT);
  }

  /** For an instant that was only ever at one stage. */
  public void forget(String instant, OpenInstant.Stage stage) throws IOException {
    storage.delete(path(instant, stage));
  }

  /** Whether the file that an instant was read from is still there. */
  public boolean has(OpenInstant instant) throws IOException {
    return storage.size(path(instant.id(), instant.stage())).isPresent();
  }

  private Optional<OpenInstant> find(String path) throws IOException {
    return StoredJson.find(storage, path, OpenInstant.class);
  }

  private static String path(String instant, OpenInstant.Stage stage) {
    return FOLDER + "/" + instant + suffix(stage);
  }

  private static String suffix(OpenInstant.Stage stage) {
    return "." + stage.name().toLowerCase(Locale.ROOT);
  }
}
