package dev.lockstep.e2e;

import dev.lockstep.cli.testing.Outcome;
import dev.lockstep.table.testing.Installed;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The built distribution, run as a user runs it. */
final class Dist {
  private Dist() {}

  static Outcome run(Path folder, String password, Object... arguments) throws Exception {
    return execute(
        folder,
        Map.of("PGPASSWORD", password),
        Stream.concat(
                Stream.of(System.getProperty("lockstep.dist") + "/bin/lockstep"),
                Arrays.stream(arguments))
            .toList());
  }

  /** Returns the release's own folder, which has a space in its path. */
  static Path unpackRelease(Path folder) throws Exception {
    Path archive =
        Installed.require(
            "The archive that -Prelease builds",
            Optional.of(Path.of(System.getProperty("lockstep.archive"))).filter(Files::exists));
    Path opt = Files.createDirectory(folder.resolve("my programs"));
    execute(folder, Map.of(), List.of("tar", "-xf", archive, "-C", opt)).lines();
    return opt.resolve(archive.getFileName().toString().replace(".tar.gz", ""));
  }

  /** Runs a program with a bare environment and, under root, as a user who owns nothing. */
  static Outcome asAnotherUser(Path folder, Object... command) throws Exception {
    List<Object> all = new ArrayList<>();
    if (System.getProperty("user.name").equals("root")) {
      all.addAll(List.of("chroot", "--userspec=nobody", "--skip-chdir", "/"));
    }
    all.addAll(
        List.of(
            "env",
            "-i",
            "PATH=/usr/bin:/bin",
            "JAVA_HOME=" + System.getProperty("java.home"),
            "LOCKSTEP_JAVA_OPTS=-XX:TieredStopAtLevel=1"));
    all.addAll(List.of(command));
    return execute(folder, Map.of(), all);
  }

  /** Runs any program to its end, with more variables. */
  static Outcome execute(Path folder, Map<String, String> variables, List<?> command)
      throws Exception {
    Path out = Files.createTempFile(folder, "out", ".txt");
    Path err = Files.createTempFile(folder, "err", ".txt");
    ProcessBuilder builder =
        new ProcessBuilder(command.stream().map(Object::toString).toList())
            .directory(folder.toFile())
            .redirectOutput(out.toFile())
            .redirectError(err.toFile());
    builder.environment().keySet().removeIf(name -> name.startsWith("HADOOP"));
    builder.environment().putAll(variables);
    Process process = builder.start();
    try {
      return new Outcome(process.waitFor(), Files.readString(out), Files.readString(err));
    } finally {
      process.destroy();
    }
  }
}
