package dev.lockstep.compaction.internal.merge;

import dev.lockstep.committer.internal.read.MaskFiles;
import dev.lockstep.committer.internal.state.PlacedRun;
import dev.lockstep.committer.internal.state.TableEntry;
import dev.lockstep.committer.internal.state.TableState;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.compaction.internal.plan.Share;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.run.Bucket;
import dev.lockstep.table.internal.schema.TableLayout;
import dev.lockstep.table.internal.storage.Overlap;
import java.io.IOException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.util.function.SupplierWithException;

/**
 * Keeps masks up to date. A round reads only the keys that are new, and the pages that may hold
 * their older versions.
 */
public final class Masker {
  private final Share share;
  private final IoBudget budget;

  /** Each table as it was when it was last masked. */
  private final Map<Integer, TableEntry> masked = new HashMap<>();

  public Masker(Share share, IoBudget budget) {
    this.share = share;
    this.budget = budget;
  }

  /**
   * Masks the visible runs of each table as they are when its turn comes, and returns how many
   * buckets needed it.
   */
  public int round(SupplierWithException<WarehouseState, IOException> latest) throws IOException {
    int buckets = 0;
    WarehouseState state = latest.get();
    for (int id : state.tables().stream().map(TableEntry::id).toList()) {
      TableEntry table = state.table(id);
      if (share.tables().test(id) && !table.equals(masked.get(id))) {
        try {
          int made = mask(state, table);
          buckets += made;
          masked.put(id, table);
          state = made > 0 ? latest.get() : state;
        } catch (LockstepException e) {
          // No pin is taken, so the commit may have expired. Then the next round does this table.
          long commit = state.head().number();
          state = latest.get();
          if (state.head().horizon() <= commit) {
            throw e;
          }
        }
      }
    }
    return buckets;
  }

  private int mask(WarehouseState state, TableEntry table) throws IOException {
    TableState.Contents visible = table.state().visible();
    MaskFiles files =
        new MaskFiles(IoBudget.metered(state.storage(), budget::spend), table.folder());
    if (visible != null && visible.schema().isKeyed()) {
      return mask(
          state, files, table.layout(visible.schema()), visible.runs().load(state.storage()));
    }
    if (visible == null && share.isFirst()) {
      files.keepOnly(List.of());
    }
    return 0;
  }

  private int mask(WarehouseState state, MaskFiles files, TableLayout table, List<PlacedRun> runs)
      throws IOException {
    Map<Bucket, List<PlacedRun>> buckets = new LinkedHashMap<>(MaskFiles.maskable(runs));
    buckets
        .values()
        .removeIf(
            bucketRuns -> bucketRuns.size() == 1 && bucketRuns.get(0).run().tombstones() == 0);
    int made = 0;
    Overlap rounds = new Overlap(state.storage());
    for (Map.Entry<Bucket, List<PlacedRun>> bucket : buckets.entrySet()) {
      if (share.has(table.id(), bucket.getKey()) && !files.has(bucket.getValue())) {
        rounds.start(() -> files.make(state.head().number(), table.schema(), bucket.getValue()));
        made++;
      }
    }
    rounds.await();
    if (share.isFirst()) {
      files.keepOnly(buckets.keySet());
    }
    return made;
  }
}
