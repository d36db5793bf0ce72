package dev.lockstep.table.internal.storage.hdfs;

import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.config.Options;
import dev.lockstep.table.internal.storage.Storage;
import dev.lockstep.table.internal.storage.StorageProvider;
import java.io.IOException;
import java.util.Set;

/**
 * Opens {@code hdfs://namenode/folder}. It loads without Hadoop, so as to say that that is missing.
 */
public final class HdfsProvider implements StorageProvider {
  @Override
  public Set<String> schemes() {
    return Set.of("hdfs");
  }

  @Override
  public Storage open(String location, Options options) throws IOException {
    try {
      return HdfsStorage.at(location);
    } catch (NoClassDefFoundError e) {
      throw new LockstepException(
          "A warehouse on HDFS needs your cluster's Hadoop. Set HADOOP_CLASSPATH to what 'hadoop"
              + " classpath' prints.",
          e);
    }
  }
}
