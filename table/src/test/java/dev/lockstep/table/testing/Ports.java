package dev.lockstep.table.testing;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;

/** Ports on loopback for the servers of tests. */
public final class Ports {
  private static final Set<Integer> GIVEN = ConcurrentHashMap.newKeySet();

  private Ports() {}

  /** One below those that the system gives to outgoing connections, which could else take it. */
  public static int free() {
    while (true) {
      // Each process has a stretch of its own, unless two ids happen to agree.
      int port =
          12_000
              + (int) (ProcessHandle.current().pid() % 40) * 500
              + ThreadLocalRandom.current().nextInt(500);
      if (GIVEN.add(port) && isFree(port)) {
        return port;
      }
    }
  }

  private static boolean isFree(int port) {
    try (ServerSocket probe = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
      return probe.isBound();
    } catch (IOException e) {
      return false;
    }
  }
}
