package dev.lockstep.kafka.internal;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.core.JsonProcessingException;
import dev.lockstep.source.internal.connector.Remedies;
import dev.lockstep.table.LockstepException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How far a pipeline has got in Debezium's topics. The lake stores it as JSON.
 *
 * @param late whether the pipeline began at the topics' ends, so that it does without older rows
 * @param latest only in a first position: where such a pipeline would begin
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
record Position(
    Log transactions,
    Map<String, Topic> topics,
    Map<String, TableState> tables,
    Snapshots.State snapshot,
    boolean late,
    @Nullable Position latest) {

  /**
   * In the transaction topic.
   *
   * @param id null until the topic has been seen
   * @param next no transaction from here on has been passed on
   * @param read the same, but past a BEGIN that has no END yet
   */
  record Log(@Nullable String id, long next, long read, Window.State window) {}

  /**
   * In a table's topic.
   *
   * @param foundAt when the pipeline first saw it, in milliseconds since 1970
   * @param wholeSince it had lost no record that was sent after this time; 0 if it had lost none
   */
  record Topic(String id, String table, long foundAt, long wholeSince, List<Offsets> partitions) {}

  /**
   * In one partition.
   *
   * @param next the first record that may not have been passed on
   * @param loose the same among the events that are in no transaction
   */
  @JsonFormat(shape = JsonFormat.Shape.ARRAY)
  record Offsets(long next, long loose) {}

  /** At the beginning of all topics, whichever they are. */
  static Position earliest(@Nullable Position latest) {
    return new Position(
        new Log(null, 0, 0, Window.State.empty(0)),
        Map.of(),
        Map.of(),
        new Snapshots.State(),
        false,
        latest);
  }

  static Position parse(String text) {
    try {
      return Json.MAPPER.readValue(text, Position.class);
    } catch (JsonProcessingException e) {
      throw new LockstepException(
          "The pipeline's position is not one in Kafka, so it has followed another source. To"
              + " follow this one, "
              + Remedies.RELOAD,
          e);
    }
  }

  String text() {
    try {
      return Json.MAPPER.writeValueAsString(this);
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Whether the tables are in step, with all transactions that end before an offset. */
  boolean hasReached(long offset) {
    return transactions.read >= offset && snapshot.isSettled();
  }
}
