package dev.lockstep.e2e.soak;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** What the system can do to a process that the soak has started. */
final class Signals {
  private Signals() {}

  /** Stops it and its children for a time. */
  static void pause(ProcessHandle process, Duration time) throws IOException, InterruptedException {
    send("STOP", List.of(process));
    List<ProcessHandle> all = Stream.concat(Stream.of(process), process.descendants()).toList();
    try {
      send("STOP", all);
      Thread.sleep(time.toMillis());
    } finally {
      send("CONT", all);
    }
  }

  /** Has each of its writes to a file fail for a time, as on a full disk. */
  static void fillDisk(ProcessHandle process, Duration time)
      throws IOException, InterruptedException {
    run(process, "prlimit", "--pid", "" + process.pid(), "--fsize=0:");
    try {
      Thread.sleep(time.toMillis());
    } finally {
      run(process, "prlimit", "--pid", "" + process.pid(), "--fsize=unlimited:");
    }
  }

  private static void send(String signal, List<ProcessHandle> processes) throws IOException {
    for (ProcessHandle process : processes) {
      run(process, "kill", "-" + signal, "" + process.pid());
    }
  }

  private static void run(ProcessHandle subject, String... command) throws IOException {
    if (subject.isAlive()
        && new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start()
                .onExit()
                .join()
                .exitValue()
            != 0
        && subject.isAlive()) {
      throw new IOException("This has failed: " + String.join(" ", command));
    }
  }
}
