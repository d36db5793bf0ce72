package dev.lockstep.sink.internal.catalog;

import dev.lockstep.table.LockstepException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.table.catalog.ObjectPath;

/**
 * Refuses the uses of {@code FOR SYSTEM_TIME AS OF} that Flink 2.2 gets wrong in silence. Its
 * optimizer takes two scans of one table for the same, whatever their times, and its converter
 * forgets the time of a table that has an alias. Either way the catalog is asked for one table at
 * two times before the statement is translated.
 *
 * <p>Flink does not say where a statement ends. So one that was never translated can get the next
 * refused, once.
 */
final class TimeTravelGuard {
  private static final long NOW = Long.MAX_VALUE;

  private final Map<ObjectPath, Long> asked = new HashMap<>();

  synchronized void askedFor(ObjectPath table, Optional<Long> time) {
    long wanted = time.orElse(NOW);
    if (asked.computeIfAbsent(table, unused -> wanted) != wanted) {
      asked.clear();
      throw new LockstepException(
          "Flink would read %s at the wrong time: FOR SYSTEM_TIME AS OF fails on a table that has an alias, or that the statement reads twice. Use the hint /*+ OPTIONS('scan.at' = '2026-01-31T12:00:00Z') */ instead. If the statement does neither, run it again."
              .formatted(table));
    }
  }

  synchronized void statementTranslated() {
    asked.clear();
  }
}
