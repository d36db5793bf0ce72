package dev.lockstep.kafka.internal;

/**
 * The ends of the topics at one moment. What was sent before a record that lies within it is within
 * it too, but for the batches that the connector's producer is still trying to deliver.
 *
 * @param transactionsBefore the end of the transaction topic before the other ends were asked for
 * @param transactionsAfter and afterwards
 * @param takenAt when that began, by the reader's clock
 * @param steadySince since when every partition's leader has answered at once
 */
record Horizon(long transactionsBefore, long transactionsAfter, long takenAt, long steadySince) {
  /** A producer that finds a leader gone tries again within a second of its return. */
  static final long QUIET_MILLIS = 5000;

  /** Whether the batches that were under way at some time are within it too. */
  boolean isQuietSince(long time) {
    return takenAt - Math.max(time, steadySince) >= QUIET_MILLIS;
  }
}
