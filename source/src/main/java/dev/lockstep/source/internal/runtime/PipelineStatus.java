package dev.lockstep.source.internal.runtime;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.lockstep.committer.internal.state.SourceState;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.committer.internal.state.WriterState;
import dev.lockstep.committer.internal.timeline.SourcePosition;
import dev.lockstep.committer.internal.timeline.TableStatus;
import dev.lockstep.source.internal.load.StoredTable;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.storage.Host;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How a pipeline and its tables are doing, as a reader of the lake sees it. */
public record PipelineStatus(
    String name, WriterState writer, PipelineFolder.@Nullable Heartbeat heartbeat) {
  /** A running pipeline beats several times in this long. */
  private static final Duration SILENCE = Duration.ofSeconds(30);

  /** A table's state. One that has stopped is skipped if the pipeline has shown nothing of it. */
  public enum State {
    LIVE,
    LOADING,
    STOPPED,
    SKIPPED;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /**
   * One lake table.
   *
   * @param lagMillis the time since the source had the rows that readers see; absent if they see
   *     none
   * @param reason the cause and the cure
   * @param percent how much of its load is done
   */
  public record Line(
      TableName table, State state, @Nullable Long lagMillis, String reason, int percent) {}

  /** Of every pipeline that has run, in name order. */
  public static List<PipelineStatus> readAll(Timeline timeline) throws IOException {
    WarehouseState state = timeline.latest();
    List<PipelineStatus> pipelines = new ArrayList<>();
    for (String name :
        new TreeSet<>(
            state.writers().values().stream()
                .flatMap(writer -> Stream.ofNullable(writer.name()))
                .toList())) {
      read(state, name).ifPresent(pipelines::add);
    }
    return pipelines;
  }

  public static Optional<PipelineStatus> read(WarehouseState state, String name)
      throws IOException {
    WriterState writer = state.writer(state.holderOf(name).orElse(""));
    return writer.resumable() == null
        ? Optional.empty()
        : Optional.of(
            new PipelineStatus(
                name, writer, PipelineFolder.of(state.storage(), name).heartbeat().orElse(null)));
  }

  public boolean isRunning() {
    return heartbeat != null
        && !heartbeat.ended()
        && since(heartbeat.time()) < SILENCE.toMillis() + heartbeat.lullMillis();
  }

  public @Nullable Long retainedLogBytes() {
    return heartbeat == null ? null : heartbeat.retainedLogBytes();
  }

  /** What holds up all its tables, with the cure; empty if nothing does. */
  public String stall() {
    return heartbeat == null || heartbeat.ended() ? "" : requireNonNullElse(heartbeat.stall(), "");
  }

  public long rescuedValues() {
    return heartbeat == null ? 0 : heartbeat.rescuedValues();
  }

  /** What the pipeline has stored with one of its lake tables. */
  public Optional<String> storedWith(WarehouseState state, TableName table) throws IOException {
    String id = state.holderOf(name).orElseThrow();
    Integer number = requireNonNull(state.writer(id).resumable()).tables().get(table.toString());
    return number == null
        ? Optional.empty()
        : Optional.ofNullable(requireNonNull(state.table(number).state().notes().get(id)).state());
  }

  /** By target, the source tables whose rows a lake table has. */
  public Map<TableName, StoredTable> storedTables(WarehouseState state, TableName table)
      throws IOException {
    return storedWith(state, table)
        .map(stored -> StoredTable.decodeAll(table, stored))
        .orElse(Map.of());
  }

  /** The lag of the live tables. */
  public long liveLagMillis() {
    SourcePosition position = writer.source();
    return position == null
        ? 0
        : since(Math.max(position.time(), heartbeat == null ? 0 : heartbeat.rightAsOf()));
  }

  /** The lag of the table that is furthest behind. */
  public long lagMillis() {
    return outOfStep().stream()
        .flatMap(line -> Stream.ofNullable(line.lagMillis))
        .reduce(liveLagMillis(), Math::max);
  }

  /** Every table, in name order. */
  public List<Line> lines() {
    return Stream.concat(source().tables().keySet().stream(), source().statuses().keySet().stream())
        .distinct()
        .map(TableName::parse)
        .sorted()
        .map(this::lineOf)
        .toList();
  }

  /** The tables that are not live, in name order. */
  public List<Line> outOfStep() {
    return source().statuses().values().stream()
        .map(TableStatus::name)
        .sorted()
        .map(this::lineOf)
        .toList();
  }

  public int liveTables() {
    return (int)
        (source().tables().size()
            - source().statuses().keySet().stream().filter(source().tables()::containsKey).count());
  }

  public Line lineOf(TableName table) {
    TableStatus status = source().statuses().get(table.toString());
    if (status == null) {
      return new Line(table, State.LIVE, liveLagMillis(), stall(), 100);
    }
    boolean shown = status.behind() != null;
    return new Line(
        table,
        status.state() == TableStatus.State.LOADING
            ? State.LOADING
            : shown ? State.STOPPED : State.SKIPPED,
        shown ? since(status.rightAsOf()) : null,
        status.state() == TableStatus.State.LOADING && !stall().isEmpty()
            ? stall()
            : status.reason(),
        status.percent());
  }

  private SourceState source() {
    return requireNonNull(writer.resumable());
  }

  private static long since(long time) {
    return Math.max(0, Host.current().millis() - time);
  }
}
