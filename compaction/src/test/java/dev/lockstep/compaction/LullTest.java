package dev.lockstep.compaction;

import static dev.lockstep.table.testing.PlainRows.insert;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.committer.internal.state.Lull;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.testing.TestWriter;
import dev.lockstep.table.internal.storage.ForwardingStorage;
import dev.lockstep.table.internal.storage.Storage;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class LullTest extends MaintainedLakeTest {
  @Test
  void looksAtAQuietRemoteWarehouseThinOutUntilThisProcessCommits() throws IOException {
    Storage remote = remote();
    TestWriter writer = new TestWriter(remote, "w");
    writer.write(T, insert(1L, "a")).commit();
    Lull lull = new Lull(Timeline.open(remote), Duration.ofSeconds(10));

    assertThat(secondsOfLooks(lull, 40)).containsExactly(1, 4, 14, 24, 34);
    writer.write(T, insert(1L, "b")).commit();
    assertThat(secondsOfLooks(lull, 5)).containsExactly(1, 4);

    Timeline watched = Timeline.open(remote);
    Lull patient = new Lull(watched, Duration.ofHours(1));
    assertThat(secondsOfLooks(patient, 200))
        .as("while nobody else looks")
        .containsExactly(1, 19, 79, 139, 199);
    watched.latest();
    assertThat(secondsOfLooks(patient, 1))
        .as("a timeline's first state is news")
        .containsExactly(1);
    clock.pass(Duration.ofMinutes(10));
    assertThat(patient.allowsLook()).isTrue();
    for (int look = 0; look < 4; look++) {
      watched.latest();
      assertThat(secondsOfLooks(patient, 50)).isEmpty();
    }
    assertThat(secondsOfLooks(new Lull(Timeline.open(storage()), Duration.ofSeconds(10)), 40))
        .hasSize(40);
  }

  @Test
  void aChangeIsNewsOnlyOnce() throws IOException {
    Storage remote = remote();
    TestWriter writer = new TestWriter(remote, "w");
    writer.write(T, insert(1L, "a")).commit();
    Timeline slow = Timeline.open(remote);
    slow.latest();
    writer.write(T, insert(1L, "b")).commit();
    Lull lull = new Lull(slow, Duration.ofHours(1));
    assertThat(secondsOfLooks(lull, 20)).containsExactly(1, 4, 16);
    slow.latest();
    assertThat(secondsOfLooks(lull, 20)).isEmpty();
  }

  private Storage remote() throws IOException {
    return new ForwardingStorage(storage()) {
      @Override
      public boolean isRemote() {
        return true;
      }
    };
  }

  private List<Integer> secondsOfLooks(Lull lull, int seconds) {
    List<Integer> looks = new ArrayList<>();
    for (int second = 1; second <= seconds; second++) {
      clock.pass(Duration.ofSeconds(1));
      if (lull.allowsLook()) {
        looks.add(second);
      }
    }
    return looks;
  }
}
