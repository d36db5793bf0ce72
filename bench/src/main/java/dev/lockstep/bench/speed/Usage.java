package dev.lockstep.bench.speed;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * What this process has used so far, as Linux counts it.
 *
 * @param megabytesWritten by all its write calls, so also spills and checkpoints
 * @param peakMegabytes its highest resident size
 */
record Usage(double seconds, double cpuSeconds, double megabytesWritten, double peakMegabytes) {
  static Usage now() throws IOException {
    return new Usage(
        System.nanoTime() / 1e9,
        ProcessHandle.current().info().totalCpuDuration().orElseThrow().toMillis() / 1e3,
        counter("io", "wchar") / 1e6,
        counter("status", "VmHWM") * 1024 / 1e6);
  }

  Usage since(Usage before) {
    return new Usage(
        seconds - before.seconds,
        cpuSeconds - before.cpuSeconds,
        megabytesWritten - before.megabytesWritten,
        peakMegabytes);
  }

  private static long counter(String file, String name) throws IOException {
    return Files.readAllLines(Path.of("/proc/self", file)).stream()
        .filter(line -> line.startsWith(name + ":"))
        .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
        .findFirst()
        .orElseThrow();
  }
}
