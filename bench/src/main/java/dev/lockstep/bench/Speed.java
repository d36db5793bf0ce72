package dev.lockstep.bench;

import dev.lockstep.bench.speed.Comparison;
import picocli.CommandLine;

/** Entry point of {@link Comparison}. */
public final class Speed {
  private Speed() {}

  public static void main(String[] arguments) {
    System.exit(
        new CommandLine(new Comparison())
            .setCaseInsensitiveEnumValuesAllowed(true)
            .execute(arguments));
  }
}
