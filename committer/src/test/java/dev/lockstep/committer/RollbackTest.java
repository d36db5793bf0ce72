package dev.lockstep.committer;

import static dev.lockstep.table.testing.PlainRows.insert;
import static dev.lockstep.table.testing.PlainRows.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.committer.internal.publish.Ingest;
import dev.lockstep.committer.internal.publish.Publisher;
import dev.lockstep.committer.internal.publish.Rollbacks;
import dev.lockstep.committer.internal.read.History;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.timeline.Action;
import dev.lockstep.committer.testing.LakeTest;
import dev.lockstep.committer.testing.Lakes;
import dev.lockstep.committer.testing.TestWriter;
import java.io.IOException;
import org.junit.jupiter.api.Test;

class RollbackTest extends LakeTest {
  @Test
  void aRollbackThatWinsTheRaceStopsThePublishAndDeletesTheFiles() throws IOException {
    TestWriter writer = writer("w");
    Ingest ingest = writer.write(ORDERS, insert(1L, "a")).stage();
    beforeNextCommit(() -> rollBack(ingest));

    assertThatThrownBy(() -> writer.commit(ingest)).hasMessageContaining("it was rolled back");
    assertThat(Lakes.dataFiles(lake)).isEmpty();
    assertThat(Lakes.timeline(lake))
        .extracting(History.Line::action)
        .containsExactly(Action.SCHEMA, Action.ROLLBACK);
  }

  @Test
  void aRollbackThatLosesTheRaceDeletesNothing() throws IOException {
    TestWriter writer = writer("w");
    Ingest ingest = writer.write(ORDERS, insert(1L, "a")).stage();
    beforeNextCommit(() -> writer.commit(ingest));

    assertThatThrownBy(() -> rollBack(ingest)).hasMessageContaining("has completed");
    assertThat(rows(ORDERS)).containsExactly(values(1L, "a"));
    assertThat(Lakes.completed(lake, Action.ROLLBACK)).isEmpty();
  }

  @Test
  void instantsOfAFailedAttemptAreRolledBackOnlyOnceTheHeadHasPassedThem() throws IOException {
    TestWriter failed = writer("w");
    failed.write(ORDERS, insert(1L, "a")).commit();
    TestWriter restored = failed.restored();
    failed.write(ORDERS, insert(2L, "lost")).stage();
    failed.write(ORDERS, insert(3L, "lost")).stage();
    Ingest further = failed.write(ORDERS, insert(4L, "lost")).stage();
    Ingest stranger = writer("other").write(LINES, insert(1L, "pending")).stage();

    restored.write(ORDERS, insert(2L, "b")).commit();
    assertThat(Lakes.undecided(lake))
        .extracting(History.Line::instant)
        .containsExactlyInAnyOrder(further.instant(), stranger.instant());

    restored.write(ORDERS, insert(3L, "c")).commit();
    assertThat(Lakes.undecided(lake))
        .extracting(History.Line::instant)
        .containsExactly(stranger.instant());
    assertThat(Lakes.dataFiles(lake)).hasSize(4);
    assertThat(rows(ORDERS))
        .containsExactlyInAnyOrder(values(1L, "a"), values(2L, "b"), values(3L, "c"));
  }

  @Test
  void aNewWriterWithTheNameFencesTheOldOneAndEndsItsInstantsAndHolds() throws IOException {
    TestWriter old = writer("bank");
    old.hold(LINES, true).write(LINES, insert(1L, "half loaded")).commit();
    Ingest pending = old.write(ORDERS, insert(1L, "old")).stage();

    writer("bank").write(ORDERS, insert(1L, "new")).commit();

    assertThatThrownBy(() -> old.commit(pending))
        .hasMessageContaining("a newer writer took its name");
    assertThat(rows(ORDERS)).containsExactly(values(1L, "new"));
    assertThat(Lakes.undecided(lake)).isEmpty();
    assertThat(Timeline.open(storage()).latest().table(LINES.name()).orElseThrow().state().holds())
        .isEmpty();
  }

  @Test
  void anUnknownInstantIsNamed() throws IOException {
    assertThatThrownBy(() -> rollbacks().rollBack("../nothing"))
        .hasMessageContaining("no open instant '../nothing'");
  }

  private void rollBack(Ingest ingest) throws IOException {
    rollbacks().rollBack(ingest.instant());
  }

  private Rollbacks rollbacks() throws IOException {
    return new Rollbacks(new Publisher(Timeline.create(storage()), TestWriter.HASTY));
  }
}
