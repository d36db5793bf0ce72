package dev.lockstep.committer.internal.state;

import dev.lockstep.committer.internal.timeline.Completion;
import dev.lockstep.committer.internal.timeline.Operation;
import dev.lockstep.committer.internal.timeline.SourcePosition;
import dev.lockstep.committer.internal.timeline.WriterStep;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the timeline remembers of one writer.
 *
 * @param sequence that of its head; 0 if it has completed nothing
 * @param head its last completed instant
 * @param commit the commit of its head
 * @param fencedAt the commit in which another writer took its name
 * @param revoked the rolled back instants that its head has not yet passed by
 * @param holds the ids of the tables that it has on hold
 * @param source the last source position that it committed
 */
public record WriterState(
    @Nullable String name,
    long sequence,
    @Nullable String head,
    long commit,
    @Nullable Long fencedAt,
    List<Revoked> revoked,
    List<Integer> holds,
    @Nullable SourcePosition source) {
  /** A rolled back instant, and its place in the chain. */
  public record Revoked(String instant, long sequence) {}

  static final WriterState NEW =
      new WriterState(null, 0, null, 0, null, List.of(), List.of(), null);

  public boolean hasRevoked(String instant) {
    return revoked.stream().anyMatch(undone -> undone.instant().equals(instant));
  }

  boolean holdsName(String wanted) {
    return fencedAt == null && wanted.equals(name);
  }

  WriterState after(Completion ingest, WriterStep step, long landedIn) {
    return new WriterState(
        step.name(),
        step.sequence(),
        ingest.instant(),
        landedIn,
        null,
        revoked.stream().filter(undone -> undone.sequence() > step.sequence()).toList(),
        Operation.holdsAfter(holds, ingest.operations()),
        ingest.source() != null ? ingest.source() : source);
  }

  WriterState fenced(long byCommit) {
    return new WriterState(name, sequence, head, commit, byCommit, List.of(), List.of(), source);
  }

  WriterState revoking(String instant, long at) {
    return new WriterState(
        name,
        sequence,
        head,
        commit,
        fencedAt,
        Stream.concat(revoked.stream(), Stream.of(new Revoked(instant, at))).toList(),
        holds,
        source);
  }
}
