package dev.lockstep.committer.internal.timeline;

import dev.lockstep.table.internal.storage.Host;
import dev.lockstep.table.internal.storage.Storage;
import dev.lockstep.table.internal.storage.StoredJson;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Readers' promises that keep a commit, and all later ones, from being cleaned. A reader pins and
 * then reads the horizon; the cleaner commits its horizon and then lists the pins. So one of them
 * always sees the other.
 */
public final class Pins {
  private static final String FOLDER = "_lockstep/pins";

  /** Reading upgrades no warehouse, so the cleaners of every format must understand a pin. */
  private static final int FORMAT = 1;

  /** It holds until a time, in milliseconds since 1970. */
  public record Pin(String id, long commit, long until) {
    public boolean hasLapsed() {
      return until <= Host.current().millis();
    }
  }

  private final Storage storage;

  public Pins(Storage storage) {
    this.storage = storage;
  }

  public void put(Pin pin) throws IOException {
    storage.replace(path(pin.id), StoredJson.encode(pin, FORMAT));
  }

  public void remove(Pin pin) throws IOException {
    storage.delete(path(pin.id));
  }

  public Optional<Pin> find(String id) throws IOException {
    return StoredJson.find(storage, path(id), Pin.class);
  }

  public List<Pin> list() throws IOException {
    List<Pin> pins = new ArrayList<>();
    for (String name : storage.list(FOLDER)) {
      if (name.endsWith(".json")) {
        StoredJson.find(storage, FOLDER + "/" + name, Pin.class).ifPresent(pins::add);
      }
    }
    return pins;
  }

  private static String path(String id) {
    return FOLDER + "/" + id + ".json";
  }
}
