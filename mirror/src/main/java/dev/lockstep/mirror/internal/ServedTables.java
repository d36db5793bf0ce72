package dev.lockstep.mirror.internal;

import static java.util.stream.Collectors.toSet;

import dev.lockstep.committer.internal.concurrency.Concurrency;
import dev.lockstep.committer.internal.publish.Publisher;
import dev.lockstep.committer.internal.read.InStep;
import dev.lockstep.committer.internal.read.StateSnapshot;
import dev.lockstep.committer.internal.read.VisibleTable;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.mirror.internal.iceberg.SingleSnapshot;
import dev.lockstep.mirror.internal.image.Image;
import dev.lockstep.mirror.internal.image.MisreadFiles;
import dev.lockstep.mirror.internal.image.TableImages;
import dev.lockstep.mirror.internal.image.Version;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.config.Options;
import dev.lockstep.table.internal.storage.Storage;
import java.io.Closeable;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Iceberg metadata for any table at any commit or tag, with that one snapshot and no history. It
 * borrows the snapshot from the table's mirror if that has it, and otherwise lists the files anew.
 * Each is stored once, for all servers, and the cleaner deletes it with its commit. Thread-safe.
 */
public final class ServedTables implements Closeable {
  private static final Logger LOG = LoggerFactory.getLogger(ServedTables.class);
  private static final String ROOT = "_lockstep/served";
  private static final String TAG = "tag";
  private static final String BORROWED = ".metadata.json";

  private final Timeline timeline;
  private final Storage storage;
  private final Options options;
  private final Mirror mirror;
  private Mirror.@Nullable Report last;

  /** Writes nothing until it is asked for something. */
  public ServedTables(Timeline timeline, Options given) {
    Map<String, String> settings =
        new HashMap<>(
            given.only(List.of(MirrorOptions.ICEBERG_VERSION, MirrorOptions.ICEBERG_TAGS)).asMap());
    settings.put(MirrorOptions.FORMATS.key(), Format.ICEBERG.toString());
    this.timeline = timeline;
    storage = timeline.storage();
    options = Options.parse(settings, MirrorOptions.ALL);
    mirror = new Mirror(new Publisher(timeline, new Concurrency(Options.NONE).backoff()), options);
  }

  /**
   * Brings the Iceberg mirrors up to date, and returns the newest commit with all tables in step
   * that is no older than this call.
   */
  public long catchUp() throws IOException {
    long asked = timeline.latest().head().number();
    long reached;
    synchronized (this) {
      if (last == null || last.commit() < asked) {
        Mirror.Report report = mirror.catchUp();
        report.refusals().stream()
            .filter(sentence -> last == null || !last.refusals().contains(sentence))
            .forEach(LOG::warn);
        last = report;
      }
      reached = last.commit();
    }
    // Another process may have taken some mirrors past our round. Those of the table of versions
    // can all be borrowed.
    long whole =
        Format.ICEBERG
            .open(storage, VersionsTable.layout(Format.ICEBERG).folder(), options)
            .newest()
            .map(Version::commit)
            .orElse(reached);
    WarehouseState latest = timeline.latest();
    long commit = Math.max(reached, whole);
    return InStep.all(timeline, commit <= latest.head().horizon() ? latest : timeline.at(commit))
        .head()
        .number();
  }

  public TableMetadata load(VisibleTable table) throws IOException {
    timeline.prepareToWrite();
    StateSnapshot snapshot = table.snapshot();
    Image image = new TableImages().of(table);
    String folder = ROOT + "/" + nameOf(snapshot, image);
    if (snapshot.tag() == null) {
      String mirrored =
          Locations.of(Format.ICEBERG, snapshot.state())
              .folderOf(snapshot.state().table(table.layout().id()));
      Optional<TableMetadata> borrowed =
          SingleSnapshot.borrow(storage, mirrored, image.signature(), folder + BORROWED);
      if (borrowed.isPresent()) {
        return borrowed.get();
      }
    }
    Format.ICEBERG.announce(storage);
    try {
      return SingleSnapshot.write(image, folder, options.get(MirrorOptions.ICEBERG_VERSION));
    } catch (MisreadFiles e) {
      throw new LockstepException(
          "Iceberg's readers would misread table %s at commit %d, where it has files from before a column with a default. Read a later commit, or this one with Lockstep's SQL."
              .formatted(table.layout().name(), snapshot.commit()),
          e);
    }
  }

  @Override
  public synchronized void close() throws IOException {
    mirror.close();
  }

  static void deleteAll(Storage storage) throws IOException {
    delete(storage, storage.walk(ROOT), name -> true);
  }

  /**
   * Deletes what was served of the commits before one, and of tags that are gone or have other
   * files.
   */
  static void deleteBefore(WarehouseState state, long commit) throws IOException {
    List<Storage.Entry> files = state.storage().walk(ROOT);
    Set<String> tagged = new HashSet<>();
    if (files.stream().anyMatch(file -> nameOf(file).startsWith(TAG))) {
      for (StateSnapshot tag : StateSnapshot.tags(state).values()) {
        for (TableName name : tag.tables()) {
          tagged.add(nameOf(tag, new TableImages().of(tag.table(name))));
        }
      }
    }
    delete(
        state.storage(),
        files,
        name ->
            name.startsWith(TAG)
                ? !tagged.contains(name)
                : NumberUtils.toLong(StringUtils.substringBefore(name, "-"), Long.MAX_VALUE)
                    < commit);
  }

  /** A file system would keep the emptied folders for ever. */
  private static void delete(
      Storage storage, List<Storage.Entry> files, Predicate<String> isGarbage) throws IOException {
    List<Storage.Entry> garbage =
        files.stream().filter(file -> isGarbage.test(nameOf(file))).toList();
    storage.deleteAll(garbage.stream().map(Storage.Entry::path).toList());
    for (String name :
        garbage.stream()
            .map(ServedTables::nameOf)
            .filter(name -> !name.contains("."))
            .collect(toSet())) {
      storage.delete(ROOT + "/" + name + "/metadata");
      storage.delete(ROOT + "/" + name);
    }
  }

  private static String nameOf(Storage.Entry file) {
    return StringUtils.substringBefore(file.path().substring(ROOT.length() + 1), "/");
  }

  private static String nameOf(StateSnapshot snapshot, Image image) {
    return (snapshot.tag() == null ? Long.toString(snapshot.commit()) : TAG)
        + "-"
        + image.signature();
  }
}
