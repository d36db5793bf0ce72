package dev.lockstep.sink.internal;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class WakeupTest {
  private final Wakeup wakeup = new Wakeup();

  @Test
  void aFutureFromBeforeAnEarlyPollIsCompletedToo() {
    wakeup.idle();
    CompletableFuture<Void> first = wakeup.future();
    wakeup.idle();
    assertThat(first).isNotDone();
    wakeup.wake();
    assertThat(first).isDone();
    wakeup.idle();
    assertThat(wakeup.future()).isNotDone();
  }

  @Test
  void aTimeLimitEndsAnEarlierWaitThatHadNone() {
    wakeup.idle();
    CompletableFuture<Void> first = wakeup.future();
    wakeup.idleFor(1);
    assertThat(first).succeedsWithin(Duration.ofMinutes(1));
  }
}
