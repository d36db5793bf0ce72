package dev.lockstep.committer.internal.state;

import dev.lockstep.table.internal.storage.Storage;
import dev.lockstep.table.internal.storage.StoredJson;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A table's runs, oldest first. Long stretches stay in manifests until somebody needs them. */
public record RunList(List<Segment> segments) {
  static final RunList EMPTY = new RunList(List.of());

  private static final int MOST_INLINE = 32;

  /** A manifest this long is never rewritten, which bounds the cost of any one fold. */
  private static final int FULL_MANIFEST = 4096;

  /** Either a manifest's path or the runs themselves. */
  record Segment(int size, @Nullable String manifest, List<PlacedRun> inline) {
    static Segment of(List<PlacedRun> runs) {
      return new Segment(runs.size(), null, runs);
    }
  }

  record Manifest(List<PlacedRun> runs) {}

  /** Stores a manifest, and returns its path. */
  interface ManifestWriter {
    String write(Manifest manifest) throws IOException;
  }

  public List<PlacedRun> load(Storage storage) throws IOException {
    return load(storage, segments);
  }

  RunList plus(List<PlacedRun> later) {
    return plus(new RunList(List.of(Segment.of(later))));
  }

  RunList plus(RunList later) {
    return new RunList(Stream.concat(segments.stream(), later.segments.stream()).toList());
  }

  /**
   * The same runs, with the newest moved to a manifest. That one takes in the manifests before it
   * while they are not much longer, so there are few of them and a run is seldom rewritten.
   */
  RunList fold(Storage storage, ManifestWriter manifests) throws IOException {
    int kept = 0;
    while (kept < segments.size() && segments.get(kept).manifest != null) {
      kept++;
    }
    int moved = segments.stream().skip(kept).mapToInt(Segment::size).sum();
    if (moved <= MOST_INLINE) {
      return this;
    }
    while (kept > 0 && segments.get(kept - 1).size < Math.min(FULL_MANIFEST, 2 * moved)) {
      moved += segments.get(--kept).size;
    }
    String path =
        manifests.write(new Manifest(load(storage, segments.subList(kept, segments.size()))));
    return new RunList(segments.subList(0, kept))
        .plus(new RunList(List.of(new Segment(moved, path, List.of()))));
  }

  private static List<PlacedRun> load(Storage storage, List<Segment> segments) throws IOException {
    List<PlacedRun> runs = new ArrayList<>();
    for (Segment segment : segments) {
      runs.addAll(
          segment.manifest == null
              ? segment.inline
              : StoredJson.read(storage, segment.manifest, Manifest.class).runs);
    }
    return runs;
  }
}
