package dev.lockstep.e2e.soak;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Maps;
import dev.lockstep.cli.testing.RandomApplication;
import dev.lockstep.committer.Table;
import dev.lockstep.committer.internal.read.StateSnapshot;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.e2e.mirror.OutsideReader;
import dev.lockstep.table.testing.PlainRows;
import java.io.IOException;
import java.time.LocalDate;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Holds each commit, and the mirrors, against the databases' own histories and the tellers' counts.
 */
final class Checker {
  private final Deployment deployment;
  private final Timeline timeline;
  private volatile long checked;
  private volatile long booked;
  private List<Object> ledgerFiles = List.of();

  Checker(Deployment deployment) throws IOException {
    this.deployment = deployment;
    timeline = Timeline.open(new RecentReads(deployment.storage));
    checked = timeline.latest().head().number();
  }

  /** The last commit that it has checked. */
  long checked() {
    return checked;
  }

  /** For one thread. */
  void checkNewCommits() throws IOException {
    long acknowledged = deployment.tellers.acknowledged.get();
    for (long head = timeline.latest().head().number(), next = checked + 1; next <= head; next++) {
      StateSnapshot commit = new StateSnapshot(timeline.at(next));
      for (Database database : deployment.databases) {
        database.application.history.check(commit);
      }
      checkLedger(commit);
      checked = next;
    }
    assertThat(booked)
        .as("the transfers in commit %d", checked)
        .isBetween(acknowledged, deployment.tellers.sent.get());
  }

  /** Reads both mirrors with stock readers, and returns the earlier of their commits. */
  long checkMirrors() throws IOException {
    long earliest = Long.MAX_VALUE;
    for (OutsideReader reader : OutsideReader.JAVA) {
      OutsideReader.Versions mirror = reader.readAll(deployment.location);
      String what = "the mirror of commit %d in %s".formatted(mirror.commit(), reader);
      for (Database database : deployment.databases) {
        Map<String, List<Map<String, String>>> tables = new HashMap<>();
        Maps.filterKeys(mirror.tables(), table -> table.database().equals(database.schema()))
            .forEach((table, rows) -> tables.put(table.table(), rows));
        if (database instanceof MySqlDatabase) {
          // The readers give a date as its number.
          tables
              .values()
              .forEach(
                  rows ->
                      rows.forEach(
                          row ->
                              row.computeIfPresent(
                                  "odd",
                                  (column, days) ->
                                      LocalDate.ofEpochDay(Long.parseLong(days)).toString())));
        }
        if (!tables.isEmpty()) {
          assertThat(tables).as(what).hasSize(RandomApplication.TABLES.size() + 1);
          database.application.history.check(what, tables);
        }
      }
      assertThat(centsOf(mirror.tables().get(Tellers.DEBIT)))
          .as(what)
          .isEqualTo(centsOf(mirror.tables().get(Tellers.CREDIT)));
      earliest = Math.min(earliest, mirror.commit());
    }
    return earliest;
  }

  private void checkLedger(StateSnapshot commit) throws IOException {
    List<Object> files =
        List.of(commit.table(Tellers.DEBIT).runs(), commit.table(Tellers.CREDIT).runs());
    if (!files.equals(ledgerFiles)) {
      long debit = centsOf(commit.table(Tellers.DEBIT));
      assertThat(debit)
          .as("the ledger of commit %d", commit.commit())
          .isEqualTo(centsOf(commit.table(Tellers.CREDIT)))
          .isGreaterThanOrEqualTo(booked);
      booked = debit;
      ledgerFiles = files;
    }
  }

  private static long centsOf(Table table) throws IOException {
    return PlainRows.drain(table.scan().select("cents").open()).stream()
        .mapToLong(row -> (long) row.get(0))
        .sum();
  }

  private static long centsOf(List<Map<String, String>> rows) {
    return rows.stream().mapToLong(row -> Long.parseLong(row.get("cents"))).sum();
  }
}
