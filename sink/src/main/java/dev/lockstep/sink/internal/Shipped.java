package dev.lockstep.sink.internal;

import dev.lockstep.table.internal.storage.StoredJson;
import java.io.IOException;
import java.io.Serializable;

/** A record on its way from the client to the tasks, as stored JSON. */
public final class Shipped<T> implements Serializable {
  private static final long serialVersionUID = 1L;

  private final Class<T> type;
  private final byte[] stored;

  public Shipped(Class<T> type, T value) throws IOException {
    this.type = type;
    this.stored = StoredJson.encode(value);
  }

  public T open() {
    return StoredJson.decode(stored, type, "The job's plan");
  }
}
