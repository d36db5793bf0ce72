package dev.lockstep.jobs.internal.run;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.table.internal.storage.LocalStorage;
import dev.lockstep.table.internal.storage.Storage;
import dev.lockstep.table.testing.FaultyStorage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CheckpointLogTest {
  @TempDir Path folder;

  @Test
  void ofTwoRunsTheOneThatIsBehindIsStoppedHoweverFarBehind() throws IOException {
    for (int lead = 1; lead <= 3; lead++) {
      Storage storage = new LocalStorage(folder.resolve("lead" + lead));
      CheckpointLog ahead = new CheckpointLog(storage, "log");
      CheckpointLog behind = new CheckpointLog(storage, "log");
      String latest = "";
      for (int i = 0; i < lead; i++) {
        latest = ahead.append(new byte[] {1, (byte) i}).location();
      }

      assertThatThrownBy(() -> behind.append(new byte[] {2}))
          .hasMessageContaining("already running");
      assertThat(Path.of(latest)).exists();
      ahead.append(new byte[] {3});
      assertThat(storage.list("log")).hasSize(1);
    }
  }

  @Test
  void aCheckpointThatFailedAndYetLandedIsNotTakenForAnotherRuns() throws IOException {
    AtomicBoolean losesReply = new AtomicBoolean(true);
    Storage storage =
        FaultyStorage.around(
            new LocalStorage(folder),
            new FaultyStorage.Hook() {
              @Override
              public void after(FaultyStorage.Call call) throws IOException {
                if (losesReply.getAndSet(false)) {
                  throw new IOException("lost");
                }
              }
            });
    CheckpointLog log = new CheckpointLog(storage, "log");
    assertThatThrownBy(() -> log.append(new byte[] {1})).hasMessage("lost");

    assertThat(Path.of(log.append(new byte[] {2}).location())).hasBinaryContent(new byte[] {2});
    assertThat(storage.list("log")).containsExactly("00000000000000000002.checkpoint");
    assertThatThrownBy(log::resume).hasMessageContainingAll("is corrupt", "--reload");
  }
}
