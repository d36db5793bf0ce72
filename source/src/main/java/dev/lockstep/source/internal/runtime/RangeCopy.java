package dev.lockstep.source.internal.runtime;

import dev.lockstep.source.internal.connector.Chunk;
import dev.lockstep.source.internal.connector.EncodedRows;
import dev.lockstep.source.internal.connector.Session;
import dev.lockstep.source.internal.connector.SourceTable;
import dev.lockstep.source.internal.connector.Store;
import dev.lockstep.source.internal.connector.TableCopier;
import dev.lockstep.source.internal.index.Ordinals;
import dev.lockstep.source.internal.load.Report;
import dev.lockstep.source.internal.load.SourceSettings;
import dev.lockstep.source.internal.load.Work;
import dev.lockstep.source.internal.transform.Replica;
import dev.lockstep.source.internal.transform.RowDigest;
import dev.lockstep.source.internal.transform.RowParser;
import dev.lockstep.source.internal.transform.Shard;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.internal.row.RowEncoder;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.table.data.GenericRowData;
import org.jspecify.annotations.Nullable;

/** Reads one {@link Work.Range}, and turns its rows into changes. */
public final class RangeCopy implements AutoCloseable {
  private static final int BYTES_IN_A_BATCH = 256 << 10;

  /** Adds the next row to a batch, or returns false after the last. */
  private interface Reading {
    boolean addNext(CopiedRows batch) throws IOException;
  }

  private final TableCopier source;
  private final Work.Range range;

  /** Those of the shards come first. */
  private final List<TableDefinition> targets;

  private final RowEncoder[] encoders;
  private final List<Shard.Widening> shards;
  private final RowParser parser;
  private final @Nullable RowDigest digest;
  private final Ordinals ordinals;
  private final Report.Opened opened;
  private final Map<Integer, Long> rescued = new HashMap<>();

  private @Nullable Reading reading;
  private long count;
  private int expectedBytes;
  private boolean ended;

  /** Cuts the range, or freezes its state. */
  public RangeCopy(SourceSettings settings, Session session, Store store, Work.Range range)
      throws IOException {
    source = session.copier();
    this.range = range;
    Replica replica = range.replica();

    shards =
        range.shards().stream().map(shard -> new Shard.Widening(shard, replica.rowType())).toList();
    targets =
        Stream.concat(
                shards.stream().map(shard -> shard.table),
                replica.definitions().stream().filter(table -> !Shard.isAlias(table.name())))
            .toList();
    encoders = targets.stream().map(RowEncoder::new).toArray(RowEncoder[]::new);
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

  /** Reads some more rows, and stops early once it has a batch's bytes. Null after the last. */
  public @Nullable CopiedRows next(int most) throws IOException {
    if (ended) {
      return null;
    }
    reading = reading != null ? reading : start(new Chunk(range.after(), opened.through()));
    CopiedRows batch = new CopiedRows(targets, expectedBytes);
    for (int left = most; left > 0 && !ended && batch.size() < BYTES_IN_A_BATCH; left--) {
      ended = !reading.addNext(batch);
      count += ended ? 0 : 1;
    }
    expectedBytes = Math.min(2 * BYTES_IN_A_BATCH, batch.size() + batch.size() / 8);
    return batch;
  }

  private Reading start(Chunk chunk) throws IOException {
    SourceTable table = range.replica().table();
    List<EncodedRows.Target> columns =
        shards.isEmpty() && encoders.length > 0 ? parser.targets(encoders[0]).orElse(null) : null;
    EncodedRows encoded =
        columns == null ? null : source.readEncoded(table, columns, chunk).orElse(null);
    if (encoded != null) {
      return batch -> {
        boolean found = encoded.next(encoders[0].begin());
        for (int i = 0; found && i < encoders.length; i++) {
          batch.add(i, encoders[0].end());
        }
        return found;
      };
    }
    TableCopier.Rows rows = source.read(table, parser.positions(), chunk);
    return batch -> {
      byte @Nullable [] @Nullable [] cells = rows.next();
      if (cells != null) {
        add(cells, batch);
      }
      return cells != null;
    };
  }

  private void add(byte[] @Nullable [] cells, CopiedRows batch) {
    if (!parser.keeps(cells)) {
      return;
    }
    GenericRowData row = parser.parse(cells, column -> rescued.merge(column, 1L, Long::sum));
    if (digest != null) {
      row.setField(
          range.replica().rowType().getFieldIndex(Replica.ROW), ordinals.take(digest.of(row)));
    }
    for (int i = 0; i < encoders.length; i++) {
      batch.add(i, encoders[i].encode(i < shards.size() ? shards.get(i).of(row) : row));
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
