package dev.lockstep.jobs.internal.run;

import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Catches Ctrl-C and SIGTERM. A shutdown hook would be too late, since Flink's own hooks take the
 * cluster apart beside it. The JDK's signal class is reached by reflection because javac warns of
 * it, and that warning cannot be turned off.
 */
public final class StopSignals {
  private StopSignals() {}

  /** Completes at the first signal. A second one ends the process at once. */
  public static CompletableFuture<Void> install() {
    CompletableFuture<Void> stop = new CompletableFuture<>();
    Runnable onSignal =
        () -> {
          if (!stop.complete(null)) {
            Runtime.getRuntime().halt(130);
          }
        };
    try {
      Class<?> signal = Class.forName("sun.misc.Signal");
      Class<?> handler = Class.forName("sun.misc.SignalHandler");
      Object proxy =
          MethodHandleProxies.asInterfaceInstance(
              handler,
              MethodHandles.dropArguments(
                  MethodHandles.lookup().bind(onSignal, "run", MethodType.methodType(void.class)),
                  0,
                  signal));
      for (String name : List.of("INT", "TERM")) {
        signal
            .getMethod("handle", signal, handler)
            .invoke(null, signal.getConstructor(String.class).newInstance(name), proxy);
      }
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("This JVM cannot catch signals", e);
    }
    return stop;
  }
}
