package dev.lockstep.committer.internal.read;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.lockstep.committer.internal.state.PlacedRun;
import dev.lockstep.committer.internal.timeline.CommitLog;
import dev.lockstep.committer.internal.timeline.RunId;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.parquet.DataFile;
import dev.lockstep.table.internal.run.Bucket;
import dev.lockstep.table.internal.scan.Masks;
import dev.lockstep.table.internal.schema.Schema;
import dev.lockstep.table.internal.storage.Storage;
import dev.lockstep.table.internal.storage.StoredJson;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.commons.codec.digest.DigestUtils;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One table's stored masks. They are a cache outside the timeline: one that is missing or damaged
 * costs a merge, and changes no result.
 */
public final class MaskFiles {
  private static final Logger LOG = LoggerFactory.getLogger(MaskFiles.class);
  private static final Pattern NAME =
      Pattern.compile("(00\\d{18})-([0-9a-f]{32})-([0-9a-f]{32})\\.mask");

  /** A reader may have listed the one before the newest. */
  private static final int KEPT_PER_BUCKET = 2;

  /**
   * The masks of one bucket.
   *
   * @param runs those that they were made from, oldest first
   * @param files each file's RoaringBitmap in its portable form, by path
   */
  record Stored(List<RunId> runs, Map<String, byte[]> files) {}

  /** A name holds the commit, and digests of the bucket and of the runs. */
  private record Listed(String name, long commit, String bucket, String runs) {}

  private final Storage storage;
  private final String folder;
  private @Nullable Map<String, List<Listed>> listing;

  /** It lists the table's masks once, when first asked. */
  public MaskFiles(Storage storage, String tableFolder) {
    this.storage = storage;
    this.folder = tableFolder + "/masks";
  }

  /** The runs of each bucket that masks can serve: those whose partition has one bucket count. */
  public static Map<Bucket, List<PlacedRun>> maskable(List<PlacedRun> runs) {
    Map<String, Set<Integer>> counts =
        runs.stream()
            .map(placed -> placed.run().bucket())
            .collect(groupingBy(Bucket::partition, Collectors.mapping(Bucket::count, toSet())));
    return runs.stream()
        .filter(placed -> requireNonNull(counts.get(placed.run().bucket().partition())).size() == 1)
        .collect(
            groupingBy(placed -> placed.run().bucket(), LinkedHashMap::new, Collectors.toList()));
  }

  /** Whether there are masks of exactly these runs of one bucket. */
  public boolean has(List<PlacedRun> runs) throws IOException {
    return newestFirst(runs.get(0).run().bucket()).stream()
        .anyMatch(listed -> listed.runs.equals(digest(ids(runs))));
  }

  /**
   * The masks of exactly these runs, which are all that overlap one another. Those that have to be
   * made are stored too, if that is asked for and a scan could use them.
   */
  public Map<String, RoaringBitmap> obtain(
      long commit, Schema schema, List<PlacedRun> runs, boolean stores) throws IOException {
    Bucket bucket = runs.get(0).run().bucket();
    String wanted = digest(ids(runs));
    for (Listed listed : newestFirst(bucket)) {
      Map<String, RoaringBitmap> stored =
          listed.runs.equals(wanted) ? usable(listed, runs) : Map.of();
      if (!stored.isEmpty()) {
        return stored;
      }
    }
    if (!stores || !runs.stream().allMatch(placed -> placed.run().bucket().equals(bucket))) {
      return Masks.compute(storage, schema, runs.stream().map(PlacedRun::run).toList());
    }
    return make(commit, schema, runs);
  }

  /**
   * Makes and stores the masks of one bucket's runs, from the last ones if those help. Several
   * threads may each do a bucket.
   */
  public Map<String, RoaringBitmap> make(long commit, Schema schema, List<PlacedRun> runs)
      throws IOException {
    Listed last =
        newestFirst(runs.get(0).run().bucket()).stream()
            .filter(listed -> listed.commit <= commit)
            .findFirst()
            .orElse(null);
    Map<String, RoaringBitmap> masks =
        Masks.extend(
            storage,
            schema,
            runs.stream().map(PlacedRun::run).toList(),
            last == null ? Map.of() : usable(last, runs));
    write(commit, runs, masks);
    return masks;
  }

  private void write(long commit, List<PlacedRun> runs, Map<String, RoaringBitmap> masks)
      throws IOException {
    Map<String, byte[]> files = new HashMap<>();
    masks.forEach(
        (path, mask) -> {
          ByteBuffer bytes = ByteBuffer.allocate(mask.serializedSizeInBytes());
          mask.serialize(bytes);
          files.put(path, bytes.array());
        });
    Bucket bucket = runs.get(0).run().bucket();
    storage.replace(
        "%s/%s-%s-%s.mask"
            .formatted(folder, CommitLog.padded(commit), digest(bucket), digest(ids(runs))),
        StoredJson.encode(new Stored(ids(runs), files)));
    delete(newestFirst(bucket).stream().skip(KEPT_PER_BUCKET - 1).toList());
  }

  /** Deletes the masks of all other buckets. */
  public void keepOnly(Collection<Bucket> buckets) throws IOException {
    Set<String> kept = buckets.stream().map(MaskFiles::digest).collect(toSet());
    delete(
        listing().values().stream()
            .flatMap(List::stream)
            .filter(listed -> !kept.contains(listed.bucket))
            .toList());
  }

  /** The masks that a scan of the table's runs at a commit can use. */
  Masks covering(long commit, List<PlacedRun> runs) {
    Map<Bucket, List<PlacedRun>> buckets = new HashMap<>();
    return bucket -> {
      if (buckets.isEmpty()) {
        buckets.putAll(maskable(runs));
      }
      List<PlacedRun> ours = buckets.getOrDefault(bucket, List.of());
      for (Listed listed : ours.size() > 1 ? newestFirst(bucket) : List.<Listed>of()) {
        Map<String, RoaringBitmap> masks =
            listed.commit <= commit ? usable(listed, ours) : Map.of();
        if (!masks.isEmpty()) {
          return masks;
        }
      }
      return Map.of();
    };
  }

  /**
   * The masks of the oldest runs, as far as they are those that the masks were made from. What a
   * row has lost to can only have been merged since: anything else gives the oldest run a new id.
   */
  private Map<String, RoaringBitmap> usable(Listed listed, List<PlacedRun> runs)
      throws IOException {
    Map<String, RoaringBitmap> masks = new HashMap<>();
    try {
      Stored stored =
          StoredJson.find(storage, folder + "/" + listed.name, Stored.class)
              .orElse(new Stored(List.of(), Map.of()));
      int shared = 0;
      while (shared < Math.min(runs.size(), stored.runs.size())
          && runs.get(shared).id().equals(stored.runs.get(shared))) {
        shared++;
      }

      for (DataFile file :
          runs.subList(0, shared).stream()
              .flatMap(placed -> placed.run().files().stream())
              .toList()) {
        RoaringBitmap mask = new RoaringBitmap();
        mask.deserialize(ByteBuffer.wrap(requireNonNull(stored.files.get(file.path()))));
        masks.put(file.path(), mask);
      }
    } catch (LockstepException e) {
      LOG.warn("Merging instead of using a mask: {}", e.getMessage());
    }
    return masks;
  }

  private void delete(List<Listed> masks) throws IOException {
    storage.deleteAll(masks.stream().map(listed -> folder + "/" + listed.name).toList());
  }

  private List<Listed> newestFirst(Bucket bucket) throws IOException {
    return listing().getOrDefault(digest(bucket), List.of());
  }

  private synchronized Map<String, List<Listed>> listing() throws IOException {
    if (listing == null) {
      listing =
          storage.list(folder).stream()
              .sorted(Comparator.reverseOrder())
              .map(NAME::matcher)
              .filter(Matcher::matches)
              .map(
                  name ->
                      new Listed(
                          name.group(),
                          Long.parseLong(name.group(1)),
                          name.group(2),
                          name.group(3)))
              .collect(groupingBy(Listed::bucket));
    }
    return listing;
  }

  private static List<RunId> ids(List<PlacedRun> runs) {
    return runs.stream().map(PlacedRun::id).toList();
  }

  private static String digest(Bucket bucket) {
    return digest(List.of(bucket.partition(), bucket.index(), bucket.count()));
  }

  private static String digest(List<?> parts) {
    return DigestUtils.sha256Hex(parts.stream().map(Object::toString).collect(joining(" ")))
        .substring(0, 32);
  }
}
