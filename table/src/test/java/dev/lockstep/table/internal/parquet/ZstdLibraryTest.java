package dev.lockstep.table.internal.parquet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.lockstep.table.testing.ChildJvm;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.parquet.bytes.BytesInput;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ZstdLibraryTest {
  /** For a process that has not used zstd, and whose temporary folder is missing. */
  static final class FirstUse {
    public static void main(String[] arguments) throws IOException {
      assertThatIOException().isThrownBy(PageCompressor::new).withMessageContaining("Make room");
      assertThatIOException().isThrownBy(() -> PageDecompressor.decompress(new byte[9], 0, 9));

      Files.createDirectory(Path.of(System.getProperty("java.io.tmpdir")));
      byte[] page =
          new PageCompressor()
              .compress(BytesInput.from("healed".getBytes(UTF_8)))
              .toInputStream()
              .readAllBytes();
      System.out.println(new String(PageDecompressor.decompress(page, 0, page.length), UTF_8));
    }

    private FirstUse() {}
  }

  @Test
  void aTemporaryFolderThatFailsAtFirstDoesNotFailForGood(@TempDir Path folder) throws IOException {
    Process process =
        ChildJvm.of("-Djava.io.tmpdir=" + folder.resolve("late"), FirstUse.class.getName())
            .redirectErrorStream(true)
            .start();
    assertThat(process.inputReader(UTF_8).lines()).endsWith("healed");
  }
}
