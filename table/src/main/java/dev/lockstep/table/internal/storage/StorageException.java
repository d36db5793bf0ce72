package dev.lockstep.table.internal.storage;

import java.io.IOException;

/** Storage is full, away or refuses us. It may pass, and the message says what to look at. */
public final class StorageException extends IOException {
  private static final long serialVersionUID = 1L;

  public StorageException(String message, Throwable cause) {
    super(message, cause);
  }
}
