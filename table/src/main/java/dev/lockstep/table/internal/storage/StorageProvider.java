package dev.lockstep.table.internal.storage;

import java.io.IOException;
import java.util.ServiceLoader;

/** A kind of storage, found by {@link ServiceLoader}. */
public interface StorageProvider {
  /** The URI scheme of its warehouses. */
  String scheme();

  Storage open(String location) throws IOException;
}
