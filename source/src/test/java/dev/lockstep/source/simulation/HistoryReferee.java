package dev.lockstep.source.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.source.internal.transform.HistoryLayout;
import dev.lockstep.table.TableName;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Holds the history of a table that is live against the model. */
final class HistoryReferee {
  private final ModelDatabase database;
  private final Scenario scenario;
  private final Consumer<String> count;

  /** By source table, the position at which it was first live. */
  private final Map<TableName, Integer> begun = new HashMap<>();

  /** By source table, the versions that had ended when it was last checked. */
  private final Map<TableName, List<List<Object>>> ended = new HashMap<>();

  HistoryReferee(ModelDatabase database, Scenario scenario, Consumer<String> count) {
    this.database = database;
    this.scenario = scenario;
    this.count = count;
  }

  void check(TableName source, int position, List<Map<String, Object>> versions, String where) {
    ModelTable now = scenario.expected(database.at(position).get(source));
    assertThat(
            Referee.printed(
                versions.stream().filter(version -> version.get(HistoryLayout.VALID_TO) == null),
                now))
        .as("the current versions of " + where)
        .isEqualTo(now.printed());
    assertThat(versions.stream().map(version -> version.get(HistoryLayout.VERSION)))
        .doesNotHaveDuplicates();
    assertThat(
            versions.stream()
                .filter(
                    version ->
                        version.get(HistoryLayout.TRANSACTION) != null
                            && !version.get(HistoryLayout.OP).equals("delete"))
                .map(version -> List.of(version.get("id"), version.get(HistoryLayout.TRANSACTION))))
        .as("the transactions of " + where)
        .doesNotHaveDuplicates();
    List<List<Object>> over =
        versions.stream()
            .filter(version -> version.get(HistoryLayout.VALID_TO) != null)
            .map(
                version ->
                    Stream.of(
                            "id",
                            "v",
                            HistoryLayout.VERSION,
                            HistoryLayout.VALID_FROM,
                            HistoryLayout.VALID_TO)
                        .map(version::get)
                        .toList())
            .toList();
    assertThat(new HashSet<>(over).containsAll(ended.getOrDefault(source, List.of())))
        .as("whether the ended versions have stayed of " + where)
        .isTrue();
    ended.put(source, over);
    count.accept("history checked");
    int first = begun.computeIfAbsent(source, unused -> position + 1);
    for (int then = first; scenario.gentle() && then <= position; then++) {
      Instant time = Instant.EPOCH.plus(database.timeOf(then), ChronoUnit.MICROS);
      ModelTable expected = scenario.expected(database.at(then).get(source));
      assertThat(
              Referee.printed(
                  versions.stream().filter(version -> isValidAt(version, time)), expected))
          .as("as of position %d, %s", then, where)
          .isEqualTo(expected.printed());
      count.accept("history replayed");
    }
  }

  private static boolean isValidAt(Map<String, Object> version, Instant time) {
    return !((Instant) version.get(HistoryLayout.VALID_FROM)).isAfter(time)
        && !(version.get(HistoryLayout.VALID_TO) instanceof Instant end && !end.isAfter(time));
  }
}
