package dev.lockstep.table.testing;

import dev.lockstep.table.internal.storage.RandomIds;
import java.io.IOException;
import java.nio.file.Path;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.MiniDFSCluster;

/** A name node and a data node in this process, on loopback. */
public final class HdfsServer implements AutoCloseable {
  private final MiniDFSCluster cluster;

  public HdfsServer(Path folder) throws IOException {
    Configuration settings = new Configuration();
    settings.setInt("dfs.replication.max", 3);
    cluster = new MiniDFSCluster.Builder(settings, folder.toFile()).numDataNodes(1).build();
    cluster.waitActive();
  }

  /** A place that nothing has used. */
  public String newLocation() {
    return "hdfs://127.0.0.1:" + cluster.getNameNodePort() + "/" + RandomIds.next();
  }

  @Override
  public void close() {
    cluster.shutdown();
  }
}
