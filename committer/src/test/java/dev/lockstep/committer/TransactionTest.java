package dev.lockstep.committer;

import static dev.lockstep.table.testing.PlainRows.delete;
import static dev.lockstep.table.testing.PlainRows.insert;
import static dev.lockstep.table.testing.PlainRows.values;
import static dev.lockstep.table.testing.RandomValues.type;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.lockstep.committer.internal.concurrency.TableLocks;
import dev.lockstep.committer.internal.publish.Publisher;
import dev.lockstep.committer.internal.publish.Restores;
import dev.lockstep.committer.internal.read.History;
import dev.lockstep.committer.internal.read.StateSnapshot;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.timeline.Action;
import dev.lockstep.committer.testing.LakeTest;
import dev.lockstep.committer.testing.Lakes;
import dev.lockstep.committer.testing.TestWriter;
import dev.lockstep.table.Filter;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.testing.FaultyStorage;
import dev.lockstep.table.testing.PlainRows;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Optimistic transactions. */
class TransactionTest extends LakeTest {
  private static final String T = "db.orders";

  private Transactions transactions;

  @BeforeEach
  void open() throws IOException {
    transactions = Transactions.open("faulty:" + lake, Map.of("retry.max-attempts", "3"));
    transactions.define(ORDERS);
    transactions.define(LINES);
    writer("loader").write(ORDERS, insert(1L, "a"), insert(2L, "b")).commit();
  }

  @Test
  void itReadsOneSnapshotAndItsOwnWritesAndCommitsAllTablesTogether() throws IOException {
    try (Transaction transaction = byRow()) {
      transaction.write(T, insert(3L, "c"));
      transaction.write(T, delete(1L, null));
      transaction.write("db.lines", insert(1L, "line"));
      writer("other").write(ORDERS, insert(9L, "later")).commit();

      assertThat(value(transaction, 1)).isEmpty();
      assertThat(value(transaction, 3)).hasValue("c");
      assertThat(
              PlainRows.drain(
                  transaction.table(T).scan().select("value").where(Filter.atMost("id", 5)).open()))
          .containsExactlyInAnyOrder(values("b"), values("c"));
      assertThat(rows(LINES)).isEmpty();
      assertThat(transaction.commit()).isEqualTo(7);
      assertThatThrownBy(() -> value(transaction, 1)).isInstanceOf(IllegalStateException.class);
    }
    assertThat(rows(ORDERS))
        .containsExactlyInAnyOrder(values(2L, "b"), values(3L, "c"), values(9L, "later"));
    assertThat(rows(LINES)).hasSize(1);
    assertThat(lake.resolve("_lockstep/instants")).isEmptyDirectory();
  }

  /**
   * What a transaction does, the row that another writer then upserts, and whether they conflict.
   */
  @ParameterizedTest
  @CsvSource({
    "get 1, 1, x, true",
    "get 1, 2, x, false",
    "get 7, 7, x, true",
    "write 1, 1, x, true",
    "write 1, 2, x, false",
    "scan a, 1, x, true",
    "scan a, 7, a, true",
    "scan a, 7, x, false",
    "scan a, 2, x, false",
    "scan a, 1, , true",
    "scan a, 2, , false",
    "all, 7, x, true"
  })
  void conflictsAreByRowOrByTable(String use, long id, String value, boolean meets)
      throws IOException {
    try (Transaction byRow = byRow();
        Transaction byTable = transactions.begin(TransactionPlan.byTable())) {
      use(byRow, use);
      use(byTable, use);
      byRow.write("db.lines", insert(1L, "by row"));
      byTable.write("db.lines", insert(2L, "by table"));
      writer("other").write(ORDERS, value == null ? delete(id, null) : insert(id, value)).commit();
      int files = Lakes.dataFiles(lake).size();

      assertConflict(byTable, 6);
      assertThat(Lakes.dataFiles(lake)).hasSize(files);
      if (meets) {
        assertConflict(byRow, 6);
      } else {
        byRow.commit();
      }
    }
    assertThat(rows(LINES)).hasSize(meets ? 0 : 1);
    assertThat(Lakes.undecided(lake)).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"truncate", "alter", "release", "restore"})
  void aChangeToTheWholeTableConflicts(String change) throws IOException {
    TestWriter other = writer("other");
    other.hold(ORDERS, false).commit();
    try (Transaction transaction = byRow()) {
      transaction.write(T, insert(5L, "ours"));
      switch (change) {
        case "truncate" -> writer("third").truncate(ORDERS).commit();
        case "alter" ->
            transactions.define(Lakes.keyValueBuilder(T).column("more", type("INT")).build());
        case "release" -> other.release(ORDERS).commit();
        default ->
            new Restores(new Publisher(Timeline.open(storage()), TestWriter.HASTY), TableLocks.NONE)
                .restore(new StateSnapshot(Timeline.open(storage()).at(2)), List.of(ORDERS.name()));
      }
      assertConflict(transaction, Lakes.timeline(lake).size());
    }
  }

  @Test
  void hiddenRowsDoNotConflictAndTheOrderingFieldDecidesOwnWritesToo() throws IOException {
    TableDefinition ordered =
        Lakes.keyValueBuilder("db.ordered").option("ordering.field", "value").build();
    writer("other").write(ordered, insert(1L, "m")).commit();
    try (Transaction transaction = byRow()) {
      transaction.write(T, insert(1L, "ours"));
      transaction.write("db.ordered", insert(1L, "a"));
      assertThat(transaction.get("db.ordered", 1L).orElseThrow().getString(1)).hasToString("m");
      writer("loading").hold(ORDERS, true).write(ORDERS, insert(1L, "hidden")).commit();
      transaction.commit();
    }
    assertThat(rows(ORDERS)).contains(values(1L, "ours"));
  }

  @Test
  void theHelperRetriesConflictsAsOftenAsItIsTold() throws IOException {
    AtomicInteger runs = new AtomicInteger();
    AtomicInteger rivals = new AtomicInteger(2);
    Transactions.Work<String> work =
        transaction -> {
          String read = value(transaction, 1).orElseThrow();
          transaction.write(T, insert(1L, read + "!"));
          if (rivals.getAndDecrement() > 0) {
            writer("rival").write(ORDERS, insert(1L, "rival " + runs.get())).commit();
          }
          runs.incrementAndGet();
          return read;
        };
    assertThat(transactions.run(TransactionPlan.byRow(), work)).isEqualTo("rival 1");
    assertThat(rows(ORDERS)).contains(values(1L, "rival 1!"));

    rivals.set(99);
    assertThatThrownBy(() -> transactions.run(TransactionPlan.byRow(), work))
        .isInstanceOf(ConflictException.class);
    assertThat(runs).hasValue(6);
  }

  @Test
  void oneThatKeepsLosingIsLetThroughByARivalThatIsAlwaysAhead() throws Exception {
    Transactions rival = Transactions.open(lake.toString(), Map.of());
    List<Thread> rivals = new ArrayList<>();
    Transactions.open(lake.toString(), Map.of("retry.max-attempts", "4", "retry.max-wait", "1min"))
        .run(
            TransactionPlan.byRow(),
            transaction -> {
              transaction.write(T, insert(1L, "slow"));
              Thread fast =
                  new Thread(
                      new FutureTask<>(
                          () ->
                              rival.run(
                                  TransactionPlan.byRow(),
                                  other -> {
                                    other.write(T, insert(1L, "fast"));
                                    return null;
                                  })));
              rivals.add(fast);
              fast.start();
              await().until(() -> !fast.isAlive() || fast.getState() == Thread.State.TIMED_WAITING);
              return null;
            });
    rivals.get(3).join();
    assertThat(Lakes.completed(lake, Action.TRANSACTION)).hasSize(5);
    assertThat(rows(ORDERS)).contains(values(1L, "fast"));
    assertThat(lake.resolve("_lockstep/notices")).isEmptyDirectory();
  }

  @Test
  void thoseThatQueueUpShareACommitAndFailOneByOne() throws Exception {
    List<FutureTask<Long>> queued = new ArrayList<>();
    beforeNextCommit(
        () -> {
          for (long key : List.of(1L, 2L, 1L)) {
            Transaction transaction = byRow();
            transaction.write(T, insert(key, "queued " + queued.size()));
            queued.add(new FutureTask<>(transaction::commit));
            Thread thread = new Thread(queued.get(queued.size() - 1));
            thread.start();
            await().until(() -> thread.getState() == Thread.State.WAITING);
          }
        });
    try (Transaction first = byRow()) {
      first.write(T, insert(7L, "first"));
      assertThat(first.commit()).isEqualTo(6);
    }
    assertThat(List.of(queued.get(0).get(), queued.get(1).get())).containsOnly(7L);
    assertThatThrownBy(queued.get(2)::get).hasCauseInstanceOf(ConflictException.class);
    assertThat(rows(ORDERS))
        .containsExactlyInAnyOrder(
            values(1L, "queued 0"), values(2L, "queued 1"), values(7L, "first"));
  }

  @Test
  void aLatecomerIsNotTakenForPartOfACommitThatWasAlreadyUnderWay() throws Exception {
    Transaction latecomer = byRow();
    latecomer.write(T, insert(8L, "latecomer"));
    FutureTask<Long> queued = new FutureTask<>(latecomer::commit);
    beforeNextCommit(
        () -> {
          Thread thread = new Thread(queued);
          thread.start();
          await().until(() -> thread.getState() == Thread.State.WAITING);
          throw new IOException("timed out, and may still land");
        });
    try (Transaction first = byRow()) {
      first.write(T, insert(7L, "first"));
      assertThat(first.commit()).isEqualTo(6);
    }
    assertThat(queued.get()).isEqualTo(7);
  }

  @Test
  void aLargeTransactionStagesAsItGoesAndARollbackRemovesThat() throws IOException {
    int before = Lakes.dataFiles(lake).size();
    try (Transaction transaction = byRow()) {
      for (long id = 0; id < 40; id++) {
        transaction.write(T, insert(id, "x".repeat(1 << 20)));
      }
      assertThat(Lakes.undecided(lake)).extracting(History.Line::state).containsExactly("INFLIGHT");
      transaction.write(T, insert(1L, "later"));
      assertThat(value(transaction, 0).orElseThrow()).hasSize(1 << 20);
      assertThat(value(transaction, 1)).hasValue("later");
    }
    assertThat(Lakes.dataFiles(lake)).hasSize(before);
    assertThat(Lakes.undecided(lake)).isEmpty();
  }

  @Test
  void whenStorageStaysDownTheOutcomeIsUnknownAndNothingIsDeletedOrRunAgain() throws IOException {
    AtomicInteger runs = new AtomicInteger();
    beforeNextCommit(
        () ->
            hook(
                new FaultyStorage.Hook() {
                  @Override
                  public void before(FaultyStorage.Call call) throws IOException {
                    throw new IOException("storage is down");
                  }
                }));
    assertThatThrownBy(
            () ->
                transactions.run(
                    TransactionPlan.byRow(),
                    transaction -> {
                      transaction.write(T, insert(3L, "c"));
                      return runs.incrementAndGet();
                    }))
        .isInstanceOf(OutcomeUnknownException.class);
    assertThat(runs).hasValue(1);
    assertThat(rows(ORDERS)).hasSize(3);
  }

  @Test
  void aBadRowOrKeyIsRefusedAndTheTransactionGoesOn() throws IOException {
    try (Transaction transaction = byRow()) {
      assertThatThrownBy(() -> transaction.write(T, insert(null, "a")))
          .hasMessageContaining("column 'id'");
      assertThatThrownBy(() -> transaction.get(T, 1L, 2L))
          .hasMessageContaining("one value for each column");
      assertThatThrownBy(() -> transaction.get("db.order", 1L))
          .hasMessageContaining("Did you mean 'db.orders'?");
      assertThat(transaction.commit()).isEqualTo(5);
    }
  }

  private Transaction byRow() throws IOException {
    return transactions.begin(TransactionPlan.byRow());
  }

  private static void use(Transaction transaction, String use) throws IOException {
    String[] words = use.split(" ");
    switch (words[0]) {
      case "get" -> value(transaction, Long.parseLong(words[1]));
      case "write" -> transaction.write(T, insert(Long.parseLong(words[1]), "ours"));
      case "scan" ->
          PlainRows.drain(
              transaction
                  .table(T)
                  .scan()
                  .select("value")
                  .where(Filter.equalTo("value", words[1]))
                  .open());
      default -> PlainRows.drain(transaction.table(T).scan().open());
    }
  }

  private static Optional<String> value(Transaction transaction, long id) throws IOException {
    return transaction.get(T, id).map(row -> row.getString(1).toString());
  }

  private static void assertConflict(Transaction transaction, long winner) {
    assertThatThrownBy(transaction::commit)
        .hasMessageContainingAll(T, "Commit " + winner)
        .isInstanceOfSatisfying(
            ConflictException.class,
            conflict ->
                assertThat(List.<Object>of(conflict.table(), conflict.winningCommit()))
                    .containsExactly(ORDERS.name(), winner));
  }
}
