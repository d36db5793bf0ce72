package dev.lockstep.compaction.internal.plan;

/**
 * What the scheduler makes of a possible merge.
 *
 * @param base the commit that it was planned on
 * @param reason why, for people
 */
public record Decision(Job job, long base, Verdict verdict, String reason) {
  /** In the order in which merges are taken. */
  public enum Verdict {
    /** Runs now, whatever else holds, and outside the I/O budget. */
    URGENT,
    RUN,
    WAIT
  }

  public boolean isDue() {
    return verdict != Verdict.WAIT;
  }
}
