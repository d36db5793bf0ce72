package dev.lockstep.committer.internal.state;

import dev.lockstep.committer.internal.timeline.CommitLog;
import dev.lockstep.table.internal.storage.RandomIds;
import dev.lockstep.table.internal.storage.Storage;
import dev.lockstep.table.internal.storage.StoredJson;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * Stored states, so that opening a warehouse replays few commits. Whoever makes a commit whose
 * number is a multiple of {@link #INTERVAL} folds it. A fold that is missing costs only time.
 */
final class Folds {
  static final int INTERVAL = 50;

  private static final String FOLDER = "_lockstep/folds/";
  private static final String HINT = "_lockstep/latest-fold.json";

  record Fold(
      WarehouseState.Head head, List<TableEntry.Folded> tables, Map<String, WriterState> writers) {}

  /** Overwritten without a lock, so it may name an older fold than the newest. */
  record Hint(long commit) {}

  private final Storage storage;

  Folds(Storage storage) {
    this.storage = storage;
  }

  /** The commit of a recent fold, or 0. */
  long hint() throws IOException {
    return StoredJson.find(storage, HINT, Hint.class).map(Hint::commit).orElse(0L);
  }

  /** The newest fold that is not after a commit. */
  Optional<WarehouseState> atOrBefore(long commit) throws IOException {
    for (long number = commit - commit % INTERVAL; number > 0; number -= INTERVAL) {
      Optional<Fold> fold = StoredJson.find(storage, prefix(number) + ".json", Fold.class);
      if (fold.isPresent()) {
        return fold.map(this::open);
      }
    }
    return Optional.empty();
  }

  /** Writes the tables that changed, then the fold that names them. Returns the state on it. */
  WarehouseState write(WarehouseState state) throws IOException {
    String prefix = prefix(state.head().number());
    List<TableEntry.Folded> tables = new ArrayList<>();
    for (TableEntry table : state.tables()) {
      Optional<TableEntry.Folded> unchanged = table.unchangedFold();
      tables.add(unchanged.isPresent() ? unchanged.get() : write(table, prefix));
    }
    Fold fold = new Fold(state.head(), tables, state.writers());
    storage.createIfAbsent(prefix + ".json", StoredJson.encode(fold));
    storage.replace(HINT, StoredJson.encode(new Hint(state.head().number())));
    return open(fold);
  }

  private TableEntry.Folded write(TableEntry table, String prefix) throws IOException {
    TableState state =
        table.state().fold(storage, manifest -> create(prefix + "-runs-" + table.id(), manifest));
    return new TableEntry.Folded(
        table.id(), table.name(), table.folder(), create(prefix + "-table-" + table.id(), state));
  }

  private String create(String stem, Object content) throws IOException {
    String path = stem + "-" + RandomIds.next() + ".json";
    storage.createIfAbsent(path, StoredJson.encode(content));
    return path;
  }

  private WarehouseState open(Fold fold) {
    SortedMap<Integer, TableEntry> tables = new TreeMap<>();
    fold.tables.forEach(table -> tables.put(table.id(), new TableEntry(storage, table)));
    return new WarehouseState(storage, fold.head, fold.head.number(), tables, fold.writers);
  }

  private static String prefix(long commit) {
    return FOLDER + CommitLog.padded(commit);
  }
}
