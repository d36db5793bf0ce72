package dev.lockstep.source.internal.load;

import dev.lockstep.sink.Change;
import dev.lockstep.table.TableName;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Why a target is not live.
 *
 * @param rightAsOf see {@link Change#loading}; in milliseconds since 1970
 */
public record OutOfStep(boolean stopped, String reason, int percent, long rightAsOf) {
  /**
   * That of a table whose shards have these, by source table. It has the cause of one that has
   * stopped, if any has.
   */
  static OutOfStep ofShards(Map<TableName, OutOfStep> shards) {
    Map.Entry<TableName, OutOfStep> worst =
        Collections.max(shards.entrySet(), Comparator.comparing(shard -> shard.getValue().stopped));
    return new OutOfStep(
        worst.getValue().stopped,
        "It waits for its shard %s%s. %s"
            .formatted(
                worst.getKey(),
                shards.size() == 1 ? "" : " and %d more".formatted(shards.size() - 1),
                worst.getValue().reason),
        shards.values().stream().mapToInt(OutOfStep::percent).sum() / shards.size(),
        shards.values().stream().mapToLong(OutOfStep::rightAsOf).min().orElseThrow());
  }

  static Change statusOf(TableName table, @Nullable OutOfStep trouble) {
    if (trouble == null) {
      return Change.live(table);
    }
    Instant time = Instant.ofEpochMilli(trouble.rightAsOf);
    return trouble.stopped
        ? Change.stopped(table, time, trouble.reason)
        : Change.loading(table, time, trouble.reason, trouble.percent);
  }
}
