package dev.lockstep.jobs.internal.pipeline;

import dev.lockstep.table.LockstepException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringWriter;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import org.snakeyaml.engine.v2.api.YamlUnicodeReader;

/** Reads the files that describe jobs: UTF-8, or what a byte-order mark says. */
public final class SmallFiles {
  private static final int MOST_BYTES = 1 << 20;

  private SmallFiles() {}

  /** {@code kind} is what errors call the file. */
  public static String read(Path file, String kind) {
    try (InputStream in = Files.newInputStream(file)) {
      byte[] bytes = in.readNBytes(MOST_BYTES + 1);
      if (bytes.length > MOST_BYTES) {
        throw new LockstepException(
            "%s is larger than 1 MB, the limit for a %s. Check the path.".formatted(file, kind));
      }
      StringWriter text = new StringWriter();
      new YamlUnicodeReader(new ByteArrayInputStream(bytes)).transferTo(text);
      return text.toString();
    } catch (CharacterCodingException e) {
      throw new LockstepException("%s is not UTF-8 text. Save it as UTF-8.".formatted(file), e);
    } catch (IOException e) {
      throw new LockstepException(
          "The %s %s %s. Check the path."
              .formatted(
                  kind,
                  file,
                  e instanceof NoSuchFileException ? "does not exist" : "cannot be read"),
          e);
    }
  }
}
