package dev.lockstep.source.internal.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.sink.Change;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.storage.StoredJson;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Writes the machine's state into the stream of changes, and knows how much of it has landed. Each
 * batch of entries has a serial number, which the source's own state carries into the commit.
 */
public final class Journal {
  /**
   * The source's own state.
   *
   * @param done the ids of the requests that were carried out
   * @param witness that of the commit's position
   */
  record Stored(long serial, List<String> done, @Nullable String witness) {}

  private final Effects effects;
  private final MergedTables merged;
  private final Set<TableLifecycle> changed = new LinkedHashSet<>();
  private final SortedSet<String> done;
  private boolean touched;
  private long serial;
  private Stored landed;
  private @Nullable String witness;

  /** Whether any change was emitted since the last position. */
  private boolean emitted;

  Journal(Effects effects, MergedTables merged, @Nullable String stored) {
    this.effects = effects;
    this.merged = merged;
    landed = parse(stored);
    serial = landed.serial;
    witness = landed.witness;
    done = new TreeSet<>(landed.done);
  }

  /** The state of a source that has done nothing yet. */
  public static String emptyState() {
    return encode(parse(null));
  }

  /** The ids of the requests that a source's stored state has as done. */
  public static List<String> doneIn(@Nullable String stored) {
    return parse(stored).done;
  }

  void emit(Change change) {
    emitted = true;
    merged.emit(change);
  }

  /** See {@link MergedTables#store}. */
  void store(TableName target, @Nullable OutOfStep status, @Nullable String state) {
    emitted = true;
    merged.store(target, status, state);
  }

  /** Has a table's state and status written. Returns the serial with which they will land. */
  long record(TableLifecycle table) {
    changed.add(table);
    return serial + 1;
  }

  /** Has the source's own state written. */
  void touch() {
    touched = true;
  }

  boolean isDone(Reload request) {
    return done.contains(request.id());
  }

  void markDone(Reload request) {
    touched |= done.add(request.id());
  }

  /** Forgets the requests that have been withdrawn from the warehouse, with the next entry. */
  void keepDone(List<Reload> requests) {
    done.retainAll(requests.stream().map(Reload::id).toList());
  }

  /** Writes what was recorded. Returns whether anything was emitted since the last call. */
  boolean flush(Instant rightAsOf) {
    if (!changed.isEmpty() || touched || merged.hasChanged()) {
      changed.forEach(table -> table.writeState(rightAsOf));
      changed.clear();
      touched = false;
      merged.flush(++serial);
      emitted = true;
      effects.emit(ownState());
    }
    boolean any = emitted;
    emitted = false;
    return any;
  }

  @Nullable String witness() {
    return witness;
  }

  /** Emits a position, with what proves its history. */
  void position(String position, Instant time, @Nullable String proof) {
    if (!Objects.equals(proof, witness)) {
      witness = proof;
      effects.emit(ownState());
    }
    effects.emit(Change.position(position, time));
  }

  void landed(@Nullable String stored) {
    landed = parse(stored);
  }

  boolean hasLanded(long wanted) {
    return landed.serial >= wanted;
  }

  /** Whether the lake has every entry, and no change has come since. */
  boolean isQuiet() {
    return hasLanded(serial) && changed.isEmpty() && !emitted;
  }

  long nextSerial() {
    return serial + 1;
  }

  static String encode(Object state) {
    try {
      return new String(StoredJson.encode(state), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static <T> T decode(String text, Class<T> type) {
    return StoredJson.decode(text.getBytes(UTF_8), type, "The pipeline's state");
  }

  private Change ownState() {
    return Change.sourceState(encode(new Stored(serial, List.copyOf(done), witness)));
  }

  private static Stored parse(@Nullable String stored) {
    return stored == null ? new Stored(0, List.of(), null) : decode(stored, Stored.class);
  }
}
