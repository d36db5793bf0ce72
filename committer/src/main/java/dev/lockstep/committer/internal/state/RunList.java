package dev.lockstep.committer.internal.state;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonProperty;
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

  /** Either a manifest's path or the runs themselves. A manifest is read at most once. */
  static final class Segment {
    @JsonProperty final int size;
    @JsonProperty final @Nullable String manifest;
    @JsonProperty final List<PlacedRun> inline;
    private volatile @Nullable List<PlacedRun> loaded;

    @JsonCreator
    Segment(
        @JsonProperty("size") int size,
        @JsonProperty("manifest") @Nullable String manifest,
        @JsonProperty("inline") List<PlacedRun> inline) {
      this.size = size;
      this.manifest = manifest;
      this.inline = inline;
    }

    static Segment of(List<PlacedRun> runs) {
      return new Segment(runs.size(), null, runs);
    }

    List<PlacedRun> load(Storage storage) throws IOException {
      List<PlacedRun> runs = loaded;
      if (runs == null) {
        runs = manifest == null ? inline : StoredJson.read(storage, manifest, Manifest.class).runs;
        loaded = runs;
      }
      return runs;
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

  List<String> manifests() {
    return segments.stream().flatMap(segment -> Stream.ofNullable(segment.manifest)).toList();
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
    int moved = segments.stream().skip(kept).mapToInt(segment -> segment.size).sum();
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
      runs.addAll(segment.load(storage));
    }
    return runs;
  }
}
