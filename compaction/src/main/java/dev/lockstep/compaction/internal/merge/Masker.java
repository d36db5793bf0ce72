package dev.lockstep.compaction.internal.merge;

import dev.lockstep.committer.internal.read.MaskFiles;
import dev.lockstep.committer.internal.state.PlacedRun;
import dev.lockstep.committer.internal.state.TableEntry;
import dev.lockstep.committer.internal.state.TableState;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.compaction.internal.plan.Share;
import dev.lockstep.table.internal.run.Bucket;
import dev.lockstep.table.internal.schema.TableLayout;
import java.io.IOException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Keeps masks up to date. A round reads only keys, and only of the buckets that changed. */
public final class Masker {
  private final Share share;
  private final IoBudget budget;

  /** Each table as it was when it was last masked. */
  private final Map<Integer, TableEntry> masked = new HashMap<>();

  public Masker(Share share, IoBudget budget) {
    this.share = share;
    this.budget = budget;
  }

  /** Masks the visible runs of a state, and returns how many buckets needed it. */
  public int round(WarehouseState state) throws IOException {
    int buckets = 0;
    for (TableEntry table : state.tables()) {
      if (share.tables().test(table.id()) && !table.equals(masked.get(table.id()))) {
        TableState.Contents visible = table.state().visible();
        if (visible != null && visible.schema().isKeyed()) {
          buckets +=
              mask(state, table.layout(visible.schema()), visible.runs().load(state.storage()));
        } else if (visible == null && share.isFirst()) {
          new MaskFiles(state.storage(), table.folder()).keepOnly(List.of());
        }
        masked.put(table.id(), table);
      }
    }
    return buckets;
  }

  private int mask(WarehouseState state, TableLayout table, List<PlacedRun> runs)
      throws IOException {
    MaskFiles files = new MaskFiles(state.storage(), table.folder());
    Map<Bucket, List<PlacedRun>> buckets = new LinkedHashMap<>(MaskFiles.maskable(runs));
    buckets
        .values()
        .removeIf(
            bucketRuns -> bucketRuns.size() == 1 && bucketRuns.get(0).run().tombstones() == 0);
    int made = 0;
    for (Map.Entry<Bucket, List<PlacedRun>> bucket : buckets.entrySet()) {
      if (share.has(table.id(), bucket.getKey()) && !files.has(bucket.getValue())) {
        files.make(
            IoBudget.metered(state.storage(), budget::spend),
            state.head().number(),
            table.schema(),
            bucket.getValue());
        made++;
      }
    }
    if (share.isFirst()) {
      files.keepOnly(buckets.keySet());
    }
    return made;
  }
}
