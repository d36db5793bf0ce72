package dev.lockstep.committer.internal.timeline;

import dev.lockstep.table.internal.storage.RandomIds;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An instant as its commit records it.
 *
 * @param writer its place in its writer's chain, if it is an ingest
 * @param predecessorCommit the commit of the instant before it in that chain
 * @param operations in the order in which they apply
 * @param rolledBack the instants that it rolls back
 */
public record Completion(
    String instant,
    Action action,
    @Nullable WriterStep writer,
    @Nullable Long predecessorCommit,
    @Nullable SourcePosition source,
    List<Operation> operations,
    List<RolledBack> rolledBack) {

  /** An instant that will never complete, with its writer's id and its sequence there. */
  public record RolledBack(String instant, String writer, long sequence) {}

  public static Completion schema(List<Operation> reservations) {
    return new Completion(
        RandomIds.nextTimed(), Action.SCHEMA, null, null, null, reservations, List.of());
  }

  public static Completion rollback(List<RolledBack> instants) {
    return new Completion(
        RandomIds.nextTimed(), Action.ROLLBACK, null, null, null, List.of(), instants);
  }
}
