package dev.lockstep.table.internal.storage;

import dev.lockstep.table.internal.config.Options;
import java.io.IOException;
import java.util.ServiceLoader;
import java.util.Set;

/** A kind of storage, found by {@link ServiceLoader}. */
public interface StorageProvider {
  /** The URI schemes of its warehouses, in lower case. */
  Set<String> schemes();

  /** Reads the {@link StorageOptions} among some options. It need not reach the storage yet. */
  Storage open(String location, Options options) throws IOException;
}
