package dev.lockstep.source.internal.runtime;

import dev.lockstep.sink.Change;
import dev.lockstep.source.internal.connector.Chunk;
import dev.lockstep.source.internal.connector.Session;
import dev.lockstep.source.internal.index.Ordinals;
import dev.lockstep.source.internal.index.Store;
import dev.lockstep.source.internal.load.Report;
import dev.lockstep.source.internal.load.SourceSettings;
import dev.lockstep.source.internal.load.Work;
import dev.lockstep.source.internal.transform.Replica;
import dev.lockstep.source.internal.transform.RowDigest;
import dev.lockstep.source.internal.transform.RowParser;
import dev.lockstep.source.internal.transform.Shard;
import dev.lockstep.table.TableDefinition;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.flink.table.data.GenericRowData;
import org.jspecify.annotations.Nullable;

/** Reads one {@link Work.Range}, and turns its rows into changes. */
public final class RangeCopy implements AutoCloseable {
  private final Session source;
  private final Work.Range range;
  private final List<TableDefinition> targets;
  private final List<Shard.Widening> shards;
  private final RowParser parser;
  private final @Nullable RowDigest digest;
  private final Ordinals ordinals;
  private final Report.Opened opened;
  private final Map<Integer, Long> rescued = new HashMap<>();
  private Session.@Nullable Rows rows;
  private long count;

  /** Cuts the range, or freezes its state. */
  public RangeCopy(SourceSettings settings, Session source, Store store, Work.Range range)
      throws IOException {
    this.source = source;
    this.range = range;
    Replica replica = range.replica();
    targets = replica.definitions().stream().filter(table -> !Shard.isAlias(table.name())).toList();
    shards =
        range.shards().stream().map(shard -> new Shard.Widening(shard, replica.rowType())).toList();
    parser = new RowParser(settings.connector(), replica, settings.selection().secret());
    digest = replica.isMultiset() ? new RowDigest(replica) : null;
    ordinals = new Ordinals(store);
    source.awaitVisible(range.visible());
    List<String> through =
        range.through() != null
            ? range.through()
            : source.nextChunk(replica.table(), range.after(), settings.chunkRows()).through();
    opened =
        new Report.Opened(
            range.id(), through, range.oneState() ? source.freeze(replica.table()) : null);
  }

  public Report.Opened opened() {
    return opened;
  }

  /** Adds the changes of the next row, and returns its size in bytes. Returns -1 after the last. */
  public long next(Consumer<Change> changes) throws IOException {
    if (rows == null) {
      rows =
          source.read(
              range.replica().table(),
              parser.positions(),
              new Chunk(range.after(), opened.through()));
    }
    byte @Nullable [] @Nullable [] cells = rows.next();
    if (cells == null) {
      return -1;
    }
    if (parser.keeps(cells)) {
      add(parser.parse(cells, column -> rescued.merge(column, 1L, Long::sum)), changes);
    }
    count++;
    long bytes = 0;
    for (byte[] cell : cells) {
      bytes += cell == null ? 0 : cell.length;
    }
    return bytes;
  }

  private void add(GenericRowData row, Consumer<Change> changes) {
    if (digest != null) {
      row.setField(
          range.replica().rowType().getFieldIndex(Replica.ROW), ordinals.take(digest.of(row)));
    }
    for (TableDefinition target : targets) {
      changes.accept(Change.copiedRow(target, row));
    }
    for (Shard.Widening shard : shards) {
      changes.accept(Change.copiedRow(shard.table, shard.of(row)));
    }
  }

  public Report.Copied copied() {
    return new Report.Copied(range.id(), count, rescued);
  }

  @Override
  public void close() {
    ordinals.drop();
  }
}
