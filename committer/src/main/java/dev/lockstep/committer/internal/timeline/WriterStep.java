package dev.lockstep.committer.internal.timeline;

import org.jspecify.annotations.Nullable;

/**
 * An instant's place in the chain of its writer's instants.
 *
 * @param id the writer's, minted when its job graph was first built
 * @param name what the user calls the writer; only one writer holds a name at a time
 * @param sequence counts from 1 without gaps
 * @param predecessor the instant that must be the writer's head for this one to complete
 */
public record WriterStep(
    String id, @Nullable String name, long sequence, @Nullable String predecessor) {
  /** What messages call the writer. */
  public String label() {
    return name != null ? name : id;
  }
}
