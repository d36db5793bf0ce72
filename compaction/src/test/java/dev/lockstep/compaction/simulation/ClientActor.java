package dev.lockstep.compaction.simulation;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.committer.ConflictException;
import dev.lockstep.committer.OutcomeUnknownException;
import dev.lockstep.committer.TransactionPlan;
import dev.lockstep.committer.internal.concurrency.Concurrency;
import dev.lockstep.committer.internal.concurrency.ConcurrencyOptions;
import dev.lockstep.committer.internal.transaction.Candidate;
import dev.lockstep.committer.internal.transaction.OpenTransaction;
import dev.lockstep.committer.internal.transaction.Transactor;
import dev.lockstep.table.Filter;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.config.Options;
import dev.lockstep.table.testing.PlainRows;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** A process with a few transactions open at once, which share their commit. */
final class ClientActor extends Actor {
  private Transactor transactor;

  ClientActor(World world) {
    super(world);
  }

  @Override
  void start() throws IOException {
    transactor =
        new Transactor(
            world.storage,
            new Concurrency(
                Options.parse(Map.of("transaction.lease", "300ms"), ConcurrencyOptions.ALL)));
  }

  @Override
  void step() throws IOException {
    Map<OpenTransaction, Candidate> staged = new LinkedHashMap<>();
    for (int left = conductor.random.nextInt(1, 4); left > 0; left--) {
      long notBefore = model.head();
      OpenTransaction transaction =
          transactor.begin(
              conductor.chance(0.8) ? TransactionPlan.byRow() : TransactionPlan.byTable());
      try {
        work(transaction);
        staged.put(transaction, transaction.prepare().orElseThrow());
      } catch (LockstepException e) {
        world.requireExpired(notBefore, e);
      }
    }
    transactor.publishTogether(List.copyOf(staged.values()));
    for (Map.Entry<OpenTransaction, Candidate> entry : staged.entrySet()) {
      finish(entry.getKey(), entry.getValue());
    }
  }

  private void work(OpenTransaction transaction) throws IOException {
    Intent intent = new Intent();
    model.intents.put(transaction.instant(), intent);
    String table = conductor.pick(World.TABLES);
    long key = conductor.random.nextLong(World.KEYS);
    if (!table.equals(Model.KEYLESS) && conductor.chance(0.6)) {
      Optional<List<Object>> found =
          transaction
              .get(table, key)
              .map(row -> PlainRows.of(row, World.definition(table).rowType()));
      intent.reads.add(
          new Intent.Read(table, row -> row.get(0).equals(key), found.stream().collect(toSet())));
    } else {
      List<List<Object>> found =
          PlainRows.drain(
              transaction.table(table).scan().where(Filter.equalTo("version", key)).open());
      intent.reads.add(new Intent.Read(table, row -> row.get(2).equals(key), Set.copyOf(found)));
    }
    Intent.Step write = world.randomWrite(conductor.pick(World.TABLES));
    intent.steps.add(write);
    transaction.write(write.table(), World.row(write));
  }

  private void finish(OpenTransaction transaction, Candidate candidate) {
    try {
      long commit = transaction.finish(candidate);
      assertThat(model.completedIn.get(transaction.instant()))
          .as("an acknowledged transaction's commit")
          .isEqualTo(commit);
    } catch (OutcomeUnknownException e) {
      model.count("outcome unknown");
    } catch (ConflictException | LockstepException | IOException e) {
      model.count(e instanceof ConflictException ? "conflict" : "transaction failed");
      model.intents.get(transaction.instant()).refused = true;
      assertThat(model.completedIn)
          .as("a refused transaction")
          .doesNotContainKey(transaction.instant());
    }
  }
}
