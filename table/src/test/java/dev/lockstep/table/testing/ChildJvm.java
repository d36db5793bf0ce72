package dev.lockstep.table.testing;

import java.nio.file.Path;
import java.util.List;

/** Another JVM with this one's classes. */
public final class ChildJvm {
  private ChildJvm() {}

  /** The arguments are the JVM's options, the main class, and that one's arguments. */
  public static ProcessBuilder of(String... arguments) {
    ProcessBuilder builder =
        new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-cp",
            System.getProperty("java.class.path"));
    builder.command().addAll(List.of(arguments));
    return builder;
  }
}
