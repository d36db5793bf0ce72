package dev.lockstep.committer.internal.state;

import dev.lockstep.committer.internal.timeline.CommitLog;
import dev.lockstep.committer.internal.timeline.Database;
import dev.lockstep.table.internal.storage.Storage;
import dev.lockstep.table.internal.storage.StoredJson;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * Stored states, so that opening a warehouse replays few commits. There is one for each multiple of
 * the warehouse's interval, and each is built on the one before. So what a fold does not refer to,
 * no later one will.
 */
final class Folds {
  private static final String FOLDER = "_lockstep/folds";
  private static final String HINT = "_lockstep/latest-fold.json";

  record Fold(
      WarehouseState.Head head,
      List<TableEntry.Folded> tables,
      Map<String, WriterState> writers,
      Map<String, Database> databases) {}

  /** Overwritten without a lock, so it may name an older fold than the newest. */
  record Hint(long commit) {}

  private final Storage storage;
  private final CommitLog commits;
  private final int interval;

  Folds(CommitLog commits, int interval) {
    this.storage = commits.storage();
    this.commits = commits;
    this.interval = interval;
  }

  /** The commit of a recent fold, or 0. */
  long hint() throws IOException {
    return StoredJson.find(storage, HINT, Hint.class).map(Hint::commit).orElse(0L);
  }

  /** The newest fold from one commit to another, both included. */
  Optional<WarehouseState> newest(long from, long to) throws IOException {
    for (long number = to - to % interval; number >= Math.max(1, from); number -= interval) {
      Optional<Fold> fold = StoredJson.find(storage, prefix(number) + ".json", Fold.class);
      if (fold.isPresent()) {
        return fold.map(this::open);
      }
    }
    return Optional.empty();
  }

  WarehouseState read(long commit) throws IOException {
    return open(StoredJson.read(storage, prefix(commit) + ".json", Fold.class));
  }

  /**
   * Writes the tables that changed, then the fold that names them. Returns the state on that fold,
   * or on the one that somebody else wrote first.
   */
  WarehouseState write(WarehouseState state) throws IOException {
    String prefix = prefix(state.head().number());
    Packs.Writer packs = new Packs.Writer(storage, prefix);
    List<TableEntry.Folded> tables = new ArrayList<>();
    for (TableEntry table : state.tables()) {
      Optional<TableEntry.Folded> unchanged = table.unchangedFold();
      tables.add(unchanged.isPresent() ? unchanged.get() : write(table, packs));
    }
    packs.flush();
    Fold fold = new Fold(state.head(), tables, state.writers(), state.databases());
    boolean first = storage.createIfAbsent(prefix + ".json", StoredJson.encode(fold));
    storage.replace(HINT, StoredJson.encode(new Hint(state.head().number())));
    return first ? open(fold) : read(state.head().number());
  }

  /** Deletes the older folds, apart from the files that this one shares with them. */
  void deleteBefore(WarehouseState fold) throws IOException {
    Set<String> shared = new HashSet<>();
    for (TableEntry table : fold.tables()) {
      shared.add(table.unchangedFold().map(TableEntry.Folded::state).orElseThrow().pack());
      table
          .state()
          .allContents()
          .forEach(
              contents ->
                  contents.runs().manifests().forEach(manifest -> shared.add(manifest.pack())));
    }
    for (String name : storage.list(FOLDER)) {
      String path = FOLDER + "/" + name;
      if (name.matches("\\d{20}.*\\.jsonl?")
          && path.compareTo(prefix(fold.head().number())) < 0
          && !shared.contains(path)) {
        storage.delete(path);
      }
    }
  }

  private TableEntry.Folded write(TableEntry table, Packs.Writer packs) throws IOException {
    return new TableEntry.Folded(
        table.id(),
        table.name(),
        table.isDropped(),
        table.folder(),
        packs.add(table.state().fold(storage, packs)));
  }

  private WarehouseState open(Fold fold) {
    SortedMap<Integer, TableEntry> tables = new TreeMap<>();
    fold.tables.forEach(table -> tables.put(table.id(), new TableEntry(storage, table)));
    return new WarehouseState(
        commits, fold.head, fold.head.number(), tables, fold.writers, fold.databases);
  }

  private static String prefix(long commit) {
    return FOLDER + "/" + CommitLog.padded(commit);
  }
}
