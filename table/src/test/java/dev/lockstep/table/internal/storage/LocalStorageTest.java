package dev.lockstep.table.internal.storage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.table.internal.config.Options;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LocalStorageTest extends StorageContract {
  @TempDir Path folder;

  @Override
  protected Storage storage() {
    return new LocalStorage(folder.resolve("lake"));
  }

  @Test
  void aLocationIsAPathOrAKnownScheme() throws IOException {
    assertThat(Storage.open("file://" + folder + "/my lake", Options.NONE).location())
        .isEqualTo(folder + "/my lake");
    assertThatThrownBy(() -> Storage.open("ftp://user:secret@127.0.0.1/lake", Options.NONE))
        .hasMessageContaining("'ftp'")
        .hasMessageNotContaining("secret");
  }
}
