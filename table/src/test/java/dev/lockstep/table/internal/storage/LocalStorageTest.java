package dev.lockstep.table.internal.storage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LocalStorageTest extends StorageContract {
  @TempDir Path folder;

  @Override
  protected Storage storage() {
    return new LocalStorage(folder.resolve("lake"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"../outside", "a/../../outside", "."})
  void noPathLeadsOutOfTheWarehouse(String path) {
    assertThatThrownBy(() -> storage().createIfAbsent(path, new byte[1]))
        .hasMessageContaining("leads out of the warehouse");
  }

  @Test
  void aLocationIsAPathOrAKnownScheme() throws IOException {
    assertThat(Storage.open("file://" + folder + "/my lake").location())
        .isEqualTo(folder + "/my lake");
    assertThatThrownBy(() -> Storage.open("ftp://user:secret@127.0.0.1/lake"))
        .hasMessageContaining("'ftp'")
        .hasMessageNotContaining("secret");
  }
}
