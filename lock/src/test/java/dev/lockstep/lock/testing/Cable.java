package dev.lockstep.lock.testing;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** One client's way to an ensemble, which a test can cut so that its session expires. */
public final class Cable implements AutoCloseable {
  private final List<Relay> relays = new ArrayList<>();

  public Cable(Ensemble ensemble) throws IOException {
    for (int port : ensemble.ports()) {
      relays.add(new Relay(() -> port));
    }
  }

  public String url() {
    return relays.stream().map(relay -> "127.0.0.1:" + relay.port()).collect(joining(","));
  }

  public void cut() {
    relays.forEach(Relay::cut);
  }

  public void silence() {
    relays.forEach(Relay::silence);
  }

  public void reconnect() {
    relays.forEach(Relay::reconnect);
  }

  @Override
  public void close() {
    relays.forEach(Relay::close);
  }
}
