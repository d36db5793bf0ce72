package dev.lockstep.mirror.internal.image;

import static java.util.Objects.requireNonNull;

import dev.lockstep.committer.internal.read.MaskFiles;
import dev.lockstep.committer.internal.read.VisibleTable;
import dev.lockstep.committer.internal.state.PlacedRun;
import dev.lockstep.committer.internal.state.TableEntry;
import dev.lockstep.committer.internal.state.TableState;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.committer.internal.timeline.RunId;
import dev.lockstep.table.internal.parquet.DataFile;
import dev.lockstep.table.internal.run.Bucket;
import dev.lockstep.table.internal.schema.Schema;
import dev.lockstep.table.internal.schema.TableLayout;
import dev.lockstep.table.internal.storage.Storage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.roaringbitmap.RoaringBitmap;

/** The images of one table, commit after commit. A bucket that has not changed costs no read. */
public final class TableImages {
  private record Summary(DataFile file, long dead, String digest) {}

  /** By the ids of runs that overlap one another. */
  private Map<List<RunId>, List<Summary>> known = Map.of();

  public static String signatureOf(Storage storage, TableEntry table) throws IOException {
    TableState.Contents visible = table.state().visible();
    return visible == null
        ? Version.WITHDRAWN
        : signatureOf(table.layout(visible.schema()), visible.runs().load(storage));
  }

  /** Empty while readers are not to see the table. */
  public Optional<Image> at(WarehouseState state, TableEntry table) throws IOException {
    TableState.Contents visible = table.state().visible();
    if (visible == null) {
      return Optional.empty();
    }
    return Optional.of(
        of(
            state,
            table.layout(visible.schema()),
            visible.runs().load(state.storage()),
            /* current= */ true));
  }

  /** Of any commit or tag. */
  public Image of(VisibleTable table) throws IOException {
    return of(table.snapshot().state(), table.layout(), table.runs(), /* current= */ false);
  }

  private Image of(WarehouseState state, TableLayout table, List<PlacedRun> runs, boolean current)
      throws IOException {
    return new Image(
        state.storage(),
        table,
        state.head().number(),
        signatureOf(table, runs),
        new Listing(state, table, runs, current)::files);
  }

  private static String signatureOf(TableLayout table, List<PlacedRun> runs) throws IOException {
    return Digests.of(table.id(), table.name(), table.schema().withBuckets(1), ids(runs));
  }

  private static List<RunId> ids(List<PlacedRun> runs) {
    return runs.stream().map(PlacedRun::id).toList();
  }

  /** Divides runs into sets that share no key with each other, whatever their bucket counts. */
  private static Collection<List<PlacedRun>> families(List<PlacedRun> runs) {
    Map<String, Integer> coarsest = new HashMap<>();
    runs.forEach(
        placed ->
            coarsest.merge(
                placed.run().bucket().partition(), placed.run().bucket().count(), Math::min));
    Map<Bucket, List<PlacedRun>> families = new LinkedHashMap<>();
    for (PlacedRun placed : runs) {
      Bucket own = placed.run().bucket();
      int count = requireNonNull(coarsest.get(own.partition()));
      families
          .computeIfAbsent(
              new Bucket(own.partition(), own.index() % count, count), bucket -> new ArrayList<>())
          .add(placed);
    }
    return families.values();
  }

  /** One image's files. It holds the masks that it had to get, for all formats to use. */
  private final class Listing {
    private final long commit;
    private final Schema schema;
    private final List<PlacedRun> runs;
    private final MaskFiles stored;
    private final boolean isCurrent;
    private final Map<String, RoaringBitmap> masks = new HashMap<>();

    /** Only {@code current} masks are stored, since others would push out those that scans use. */
    Listing(WarehouseState state, TableLayout table, List<PlacedRun> runs, boolean current) {
      this.isCurrent = current;
      this.commit = state.head().number();
      this.schema = table.schema();
      this.runs = runs;
      this.stored = new MaskFiles(state.storage(), table.folder());
    }

    List<LiveFile> files() throws IOException {
      Map<List<RunId>, List<Summary>> current = new HashMap<>();
      List<LiveFile> files = new ArrayList<>();
      for (List<PlacedRun> family : families(runs)) {
        List<DataFile> all =
            family.stream().flatMap(placed -> placed.run().files().stream()).toList();
        if (!schema.isKeyed() || (family.size() == 1 && family.get(0).run().tombstones() == 0)) {
          all.forEach(file -> files.add(LiveFile.whole(file)));
          continue;
        }
        List<Summary> summaries = known.get(ids(family));
        if (summaries == null) {
          summaries = summarize(all, family);
        }
        current.put(ids(family), summaries);
        summaries.forEach(
            each ->
                files.add(
                    new LiveFile(
                        each.file, each.dead, each.digest, () -> maskOf(each.file, family))));
      }
      known = current;
      return files;
    }

    private List<Summary> summarize(List<DataFile> files, List<PlacedRun> family)
        throws IOException {
      List<Summary> summaries = new ArrayList<>();
      for (DataFile file : files) {
        RoaringBitmap mask = maskOf(file, family);
        if (mask.getLongCardinality() < file.rows()) {
          summaries.add(
              new Summary(file, mask.getLongCardinality(), Digests.ofMask(file.path(), mask)));
        }
      }
      return summaries;
    }

    private RoaringBitmap maskOf(DataFile file, List<PlacedRun> family) throws IOException {
      if (!masks.containsKey(file.path())) {
        masks.putAll(stored.obtain(commit, schema, family, isCurrent));
      }
      return requireNonNull(masks.get(file.path()));
    }
  }
}
