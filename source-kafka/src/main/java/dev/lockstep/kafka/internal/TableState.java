package dev.lockstep.kafka.internal;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import com.fasterxml.jackson.annotation.JsonInclude;
import org.jspecify.annotations.Nullable;

/**
 * What a {@link Position} keeps of one table. Times are in microseconds since 1970, by the
 * database's clock.
 */
@JsonAutoDetect(
    fieldVisibility = JsonAutoDetect.Visibility.ANY,
    isGetterVisibility = JsonAutoDetect.Visibility.NONE)
@JsonInclude(JsonInclude.Include.NON_NULL)
final class TableState {
  enum Status {
    /** None of its rows has been passed on, and none is known to be missing. */
    NEW,
    /** The same, but Kafka had lost its first records. */
    TRIMMED,
    FOLLOWED,
    /** Some of its changes are missing. Only a snapshot helps. */
    LAPSED
  }

  /** A change in the database's log. A failover changes places, and locks upset times. */
  record Moment(long micros, Place place) {
    Moment(Event event) {
      this(event.origin().micros(), event.origin().place());
    }

    boolean isBefore(Moment other) {
      return micros <= other.micros && place.compareTo(other.place) < 0;
    }
  }

  Status status = Status.NEW;

  /** No transaction that has changed it and has been passed on was later. */
  long changedAt;

  @Nullable Moment lastChange;

  /** The last one outside a transaction, as MySQL's are. */
  @Nullable Moment truncation;

  Snapshots.@Nullable Part snapshot;
}
