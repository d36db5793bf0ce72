package dev.lockstep.compaction.simulation;

import dev.lockstep.committer.internal.timeline.Commit;
import dev.lockstep.table.internal.storage.ForwardingStorage;
import dev.lockstep.table.internal.storage.MemoryStorage;
import dev.lockstep.table.internal.storage.Storage;
import dev.lockstep.table.internal.storage.StoredJson;
import dev.lockstep.table.testing.FaultyStorage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;

/** Storage on which any call may pause, fail, lose its reply, land late, or end its process. */
final class UnreliableStorage implements FaultyStorage.Hook {
  /** The end of a process. */
  static final class Crash extends Error {
    Crash() {
      super(null, null, false, false);
    }
  }

  final MemoryStorage disk = new MemoryStorage(null);
  final Storage storage;
  double faultChance;

  /** Sums up every call, so that two runs can be told to be the same. */
  long trace;

  private final Conductor conductor;
  private final Model model;
  private final List<BooleanSupplier> lateWrites = new ArrayList<>();

  UnreliableStorage(Conductor conductor, Model model) {
    this.conductor = conductor;
    this.model = model;
    storage = FaultyStorage.around(new Observed(), this);
  }

  @Override
  public void before(FaultyStorage.Call call) throws IOException {
    trace = 31 * trace + (call.method() + call.path()).hashCode();
    conductor.point(call.publishesCommit() ? 0.08 : 0.002);
    if (!lateWrites.isEmpty() && conductor.chance(0.1)) {
      landLateWrite();
    }
    mayFail();
  }

  @Override
  public void after(FaultyStorage.Call call) throws IOException {
    conductor.point(call.publishesCommit() ? 0.04 : 0.002);
    mayFail();
  }

  void heal() {
    faultChance = 0;
    while (!lateWrites.isEmpty()) {
      landLateWrite();
    }
  }

  private void landLateWrite() {
    model.count(lateWrites.remove(0).getAsBoolean() ? "late write landed" : "late write lost");
  }

  private void mayFail() throws IOException {
    if (conductor.chance(faultChance)) {
      if (conductor.chance(0.2)) {
        throw new Crash();
      }
      throw new IOException("injected");
    }
  }

  /** Shows the model each commit that is created and each file that is deleted. */
  private final class Observed extends ForwardingStorage {
    Observed() {
      super(disk);
    }

    @Override
    public boolean createIfAbsent(String path, byte[] content) throws IOException {
      if (!path.contains("/commits/")) {
        return disk.createIfAbsent(path, content);
      }
      Commit commit = StoredJson.decode(content, Commit.class, path);
      model.proposed(commit);
      BooleanSupplier create =
          () -> {
            boolean created = disk.createIfAbsent(path, content);
            if (created) {
              model.created(commit, disk);
            }
            return created;
          };
      if (conductor.chance(10 * faultChance)) {
        lateWrites.add(create);
        throw new IOException("timed out");
      }
      // A client that retries by itself can meet its own first success.
      return create.getAsBoolean() && !conductor.chance(10 * faultChance);
    }

    @Override
    public void delete(String path) {
      model.deleting(path);
      disk.delete(path);
    }
  }
}
