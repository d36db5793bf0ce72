package dev.lockstep.table.testing;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.junit.jupiter.api.Assumptions;

/** Programs that {@code bin/test} may have failed to install. */
public final class Installed {
  private Installed() {}

  /** A program in the {@code bin/} of the folder that {@code bin/test} has named in a variable. */
  public static Path program(String variable, String name) {
    return require(
        name,
        Optional.ofNullable(System.getenv(variable))
            .map(home -> Path.of(home, "bin", name))
            .filter(Files::isExecutable));
  }

  /** Skips the test loudly if the program is missing, or under CI fails it. */
  public static Path require(String program, Optional<Path> found) {
    String missing = program + " is not installed";
    if (found.isEmpty() && !"true".equals(System.getenv("CI"))) {
      System.err.println("WARNING: SKIPPING a test, since " + missing + ".");
      Assumptions.abort(missing);
    }
    return found.orElseThrow(() -> new AssertionError(missing));
  }
}
