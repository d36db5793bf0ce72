package dev.lockstep.compaction.simulation;

import java.io.IOException;

/** One process. It takes steps, and after a failure starts again with nothing in memory. */
abstract class Actor {
  final World world;
  final Conductor conductor;
  final Model model;

  Actor(World world) {
    this.world = world;
    this.conductor = world.conductor;
    this.model = world.model;
  }

  abstract void start() throws IOException;

  abstract void step() throws IOException;

  /** Called when all have ended and storage has healed. */
  void finish() throws IOException {}

  final void live(int steps) {
    boolean up = false;
    for (int step = 0; step < steps; step++) {
      try {
        if (!up) {
          start();
        }
        up = true;
        step();
      } catch (IOException | UnreliableStorage.Crash e) {
        up = false;
      }
    }
  }
}
