package dev.lockstep.jobs.internal.source;

/**
 * The latest load of some tables. There is one at a time.
 *
 * @param position while copying, where the log will be replayed from; then, where it must get to
 */
record Round(int number, Stage stage, String position) {
  static final Round NONE = new Round(0, Stage.OVER, "");

  /** Each of the first two ends only once a completed checkpoint holds all that it has emitted. */
  enum Stage {
    HOLDING,
    COPYING,
    REPLAYING,
    OVER
  }

  Round at(Stage next, String nextPosition) {
    return new Round(number, next, nextPosition);
  }

  boolean awaitsReplay() {
    return stage == Stage.HOLDING || stage == Stage.COPYING;
  }
}
