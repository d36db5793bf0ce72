package dev.lockstep.e2e;

import dev.lockstep.jobs.testing.Outcome;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The built distribution, run as a user runs it. */
final class Dist {
  private Dist() {}

  static Outcome run(Path folder, String password, Object... arguments) throws Exception {
    List<String> command =
        new ArrayList<>(List.of(System.getProperty("lockstep.dist") + "/bin/lockstep"));
    Arrays.stream(arguments).map(Object::toString).forEach(command::add);
    Path out = Files.createTempFile(folder, "out", ".txt");
    Path err = Files.createTempFile(folder, "err", ".txt");
    ProcessBuilder builder =
        new ProcessBuilder(command)
            .directory(folder.toFile())
            .redirectOutput(out.toFile())
            .redirectError(err.toFile());
    builder.environment().put("PGPASSWORD", password);
    Process process = builder.start();
    try {
      return new Outcome(process.waitFor(), Files.readString(out), Files.readString(err));
    } finally {
      process.destroy();
    }
  }
}
