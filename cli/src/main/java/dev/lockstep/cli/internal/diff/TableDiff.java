package dev.lockstep.cli.internal.diff;

import dev.lockstep.committer.internal.read.StateSnapshot;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.source.internal.connector.CatalogTable;
import dev.lockstep.source.internal.connector.Session;
import dev.lockstep.source.internal.connector.SourceTable;
import dev.lockstep.source.internal.load.SourceSettings;
import dev.lockstep.source.internal.load.StoredShards;
import dev.lockstep.source.internal.load.StoredTable;
import dev.lockstep.source.internal.runtime.PipelineStatus;
import dev.lockstep.source.internal.transform.Projection;
import dev.lockstep.source.internal.transform.Replica;
import dev.lockstep.source.internal.transform.Shard;
import dev.lockstep.source.internal.transform.TableMapping;
import dev.lockstep.table.TableName;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * Compares one lake table with its source, in bounded memory. A row is its own key if it has none.
 * The two cannot be read at one moment, so a row that the pipeline changes in between is left out.
 */
public final class TableDiff {
  private static final int ATTEMPTS = 3;

  /** Takes what the comparison finds. */
  public interface Report {
    /** The key is a JSON object, or null if the tables differ as a whole. */
    void differs(@Nullable String key, String how);

    /** A row was left out, since it has changed meanwhile. */
    void changed();

    /** Another row of the source was read. */
    void read();
  }

  private final SourceSettings settings;
  private final Timeline timeline;
  private final String pipeline;
  private final Report report;

  public TableDiff(SourceSettings settings, Timeline timeline, String pipeline, Report report) {
    this.settings = settings;
    this.timeline = timeline;
    this.pipeline = pipeline;
    this.report = report;
  }

  /** The caller keeps the timeline's present and later commits from expiring. */
  public void compare(CatalogTable listed, TableName target) throws IOException {
    CatalogTable table = listed;
    for (int left = ATTEMPTS; left > 0; left--) {
      try (Session session = settings.connector().connect()) {
        if (attempt(session, table.table(), target)) {
          return;
        }
      }
      try (Session session = settings.connector().connect()) {
        table = session.tables(listed.name()::equals).stream().findFirst().orElse(table);
      }
    }
    report.differs(
        null,
        "it was altered, truncated or loaded during each of %d comparisons".formatted(ATTEMPTS));
  }

  /** Returns false if the table has changed as a whole meanwhile. */
  private boolean attempt(Session session, SourceTable source, TableName target)
      throws IOException {
    WarehouseState state = timeline.latest();
    TableMapping mapping = settings.selection().mappingFor(source.name());
    Projection projection = mapping.project(source);
    LakeSide lake = find(state, mapping, target).orElse(null);
    Optional<String> unlike =
        lake == null
            ? Optional.of("the lake has no such " + (Shard.isAlias(target) ? "shard" : "table"))
            : lake.unlike(source);
    if (lake == null || unlike.isPresent()) {
      report.differs(null, unlike.orElseThrow());
      return true;
    }
    List<String> compared = projection.outputs().stream().map(Projection.Output::name).toList();
    List<String> read =
        Stream.concat(
                compared.stream(),
                Stream.of(Replica.RESCUED).filter(column -> lake.field(column).isPresent()))
            .toList();
    RowType type =
        RowType.of(
            compared.stream()
                .map(name -> lake.field(name).orElseThrow().type().copy(true))
                .toArray(LogicalType[]::new),
            compared.toArray(String[]::new));
    Replica multiset =
        storedTable(state, pipeline, target)
            .map(StoredTable::replica)
            .filter(
                replica ->
                    replica.isMultiset() && replica.rowType().getFieldNames().containsAll(compared))
            .orElse(null);
    try (SortedDigests digests = new SortedDigests()) {
      ComparedRows rows =
          new ComparedRows(
              digests, settings.connector(), projection, type, mapping.lakeKeyOf(source), multiset);
      ShapedRows plain =
          new ShapedRows(session, source, projection, type, settings.selection().secret());
      for (@Nullable Object[] values = plain.next(); values != null; values = plain.next()) {
        rows.addSource(values);
        report.read();
      }
      lake.scan(read, row -> rows.addLake(SortedDigests.Side.LAKE, row));
      List<String> found = new ArrayList<>();
      new Tally(
              (key, how) -> {
                if (found.isEmpty()) {
                  found.add(how);
                }
              },
              () -> {})
          .of(digests);
      if (!found.isEmpty() && !addChanges(rows, lake, multiset != null, read)) {
        return false;
      }
      lake.columnsBeyond(compared)
          .forEach(
              name -> report.differs(null, "only the lake has the column '%s'".formatted(name)));
      if (!found.isEmpty()) {
        new Tally(report::differs, report::changed).of(digests);
      }
      return true;
    }
  }

  private boolean addChanges(
      ComparedRows rows, LakeSide lake, boolean multiset, List<String> columns) throws IOException {
    WarehouseState later = timeline.latest();
    if (PipelineStatus.read(later, pipeline).filter(PipelineStatus::isRunning).isPresent()) {
      try (Session session = settings.connector().connect()) {
        later = new LaterChanges(timeline, pipeline, settings.connector()).await(session.mark());
      }
    }
    return multiset
        ? lake.visitChanges(later, List.of(Replica.ROW), row -> rows.addChange(row.getBinary(0)))
        : lake.visitChanges(later, columns, row -> rows.addLake(SortedDigests.Side.CHANGE, row));
  }

  /** What a pipeline has stored with one of its lake tables. */
  public static Optional<StoredTable> storedTable(
      WarehouseState state, String pipeline, TableName target) throws IOException {
    PipelineStatus status = PipelineStatus.read(state, pipeline).orElse(null);
    return status == null
        ? Optional.empty()
        : Optional.ofNullable(status.storedTables(state, Shard.lakeTableOf(target)).get(target));
  }

  private Optional<LakeSide> find(WarehouseState state, TableMapping mapping, TableName target)
      throws IOException {
    TableName name = Shard.lakeTableOf(target);
    PipelineStatus status = PipelineStatus.read(state, pipeline).orElse(null);
    Shard shard =
        status == null || !Shard.isAlias(target)
            ? null
            : status
                .storedWith(state, name)
                .flatMap(StoredShards::decode)
                .flatMap(stored -> stored.shard(target))
                .orElse(null);
    return new StateSnapshot(state)
        .find(name)
        .filter(table -> shard != null || !Shard.isAlias(target))
        .map(table -> new LakeSide(table, mapping, shard, mapping.histories().contains(target)));
  }

  /** Goes through the digests key by key. */
  private static final class Tally {
    private final BiConsumer<String, String> differs;
    private final Runnable changed;
    private byte[] identity = {};
    private String key = "";
    private long surplus;
    private byte @Nullable [] digest;
    private boolean valuesDiffer;
    private boolean hasChanged;

    Tally(BiConsumer<String, String> differs, Runnable changed) {
      this.differs = differs;
      this.changed = changed;
    }

    void of(SortedDigests digests) throws IOException {
      digests.visit(this::take);
      endKey();
    }

    private void take(byte[] next, String shown, SortedDigests.Side side, byte[] rowDigest) {
      if (!Arrays.equals(next, identity)) {
        endKey();
        identity = next;
      }
      if (side == SortedDigests.Side.CHANGE) {
        hasChanged = true;
        return;
      }
      key = shown;
      surplus += side == SortedDigests.Side.LAKE ? 1 : -1;
      valuesDiffer |= digest != null && !Arrays.equals(digest, rowDigest);
      digest = rowDigest;
    }

    private void endKey() {
      if (hasChanged && (surplus != 0 || valuesDiffer)) {
        changed.run();
      } else if (surplus != 0) {
        String how = surplus > 0 ? "only in the lake" : "missing from the lake";
        differs.accept(
            key, Math.abs(surplus) == 1 ? how : "%s, %d times".formatted(how, Math.abs(surplus)));
      } else if (valuesDiffer) {
        differs.accept(key, "values differ");
      }
      surplus = 0;
      digest = null;
      valuesDiffer = false;
      hasChanged = false;
    }
  }
}
