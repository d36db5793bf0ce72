package dev.lockstep.committer.internal.timeline;

/** Names a run for good: the commit that added it, and how many runs that commit added before. */
public record RunId(long commit, int ordinal) {
  @Override
  public String toString() {
    return commit + "-" + ordinal;
  }
}
