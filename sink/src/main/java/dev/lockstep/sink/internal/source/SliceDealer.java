package dev.lockstep.sink.internal.source;

import static java.util.stream.Collectors.toMap;

import dev.lockstep.sink.internal.Failures;
import dev.lockstep.table.LockstepException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.api.connector.source.SplitsAssignment;
import org.jspecify.annotations.Nullable;

/** Hands each slice to one reader, and keeps the read's pin at what the readers still need. */
public final class SliceDealer implements SplitEnumerator<Cursor, SliceDealer.State> {
  /**
   * What a checkpoint holds of it.
   *
   * @param needs by slice, the oldest commit that a restore may read
   */
  public record State(String warehouse, int table, List<Cursor> undealt, Map<Integer, Long> needs) {
    static State atStartOf(ScanPlan plan) {
      List<Cursor> cursors =
          plan.slices().stream().map(slice -> Cursor.atStartOf(plan.span(), slice)).toList();
      return new State(plan.warehouse(), plan.view().id(), cursors, Progress.of(cursors).needs);
    }

    void requireSameTable(ScanPlan plan) {
      if (!warehouse.equals(plan.warehouse()) || table != plan.view().id()) {
        throw new LockstepException(
            "This job's state comes from reading another table than the one now called %s. Start the job without state."
                .formatted(plan.view().name()));
      }
    }
  }

  /** Where a reader's slices stood in a checkpoint that has completed. */
  record Progress(Map<Integer, Long> needs) implements SourceEvent {
    static Progress of(List<Cursor> cursors) {
      return new Progress(
          cursors.stream().collect(toMap(cursor -> cursor.slice().number(), Cursor::needs)));
    }
  }

  private final SplitEnumeratorContext<Cursor> context;
  private final State restored;
  private final boolean oneByOne;
  private final @Nullable ReadPin pin;
  private final List<Cursor> undealt;
  private final Map<Integer, Long> needs;

  /** With {@code oneByOne}, a reader that is faster gets more. That needs slices that end. */
  SliceDealer(
      SplitEnumeratorContext<Cursor> context,
      State state,
      boolean oneByOne,
      @Nullable ReadPin pin) {
    this.context = context;
    this.restored = state;
    this.oneByOne = oneByOne;
    this.pin = pin;
    this.undealt = new ArrayList<>(state.undealt);
    this.needs = new ConcurrentHashMap<>(state.needs);
  }

  @Override
  public void start() {
    if (pin != null) {
      Callable<Boolean> renew = () -> pin.moveTo(Collections.min(needs.values()));
      context.callAsync(renew, (moved, failure) -> {}, 0, pin.renewalMillis());
    }
  }

  @Override
  public void handleSplitRequest(int reader, @Nullable String host) {
    if (!context.registeredReaders().containsKey(reader)) {
      return;
    }
    List<Cursor> dealt =
        undealt.stream()
            .filter(
                cursor ->
                    oneByOne || cursor.slice().number() % context.currentParallelism() == reader)
            .limit(oneByOne ? 1 : Long.MAX_VALUE)
            .toList();
    undealt.removeAll(Set.copyOf(dealt));
    if (!dealt.isEmpty()) {
      context.assignSplits(new SplitsAssignment<>(Map.of(reader, dealt)));
    }
    if (dealt.isEmpty() || !oneByOne) {
      context.signalNoMoreSplits(reader);
    }
  }

  @Override
  public void handleSourceEvent(int reader, SourceEvent event) {
    needs.putAll(((Progress) event).needs);
  }

  @Override
  public void addSplitsBack(List<Cursor> cursors, int reader) {
    undealt.addAll(cursors);
  }

  /** A reader asks for its slices itself. */
  @Override
  public void addReader(int reader) {}

  @Override
  public State snapshotState(long checkpointId) {
    return new State(restored.warehouse, restored.table, List.copyOf(undealt), Map.copyOf(needs));
  }

  @Override
  public void close() {
    Failures.closeAll(pin);
  }
}
