package dev.lockstep.readers;

import java.net.URI;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.RawLocalFileSystem;

/**
 * Lets the readers, which have no client for S3, find {@code s3://lake/PATH} in a copy at {@code
 * /PATH}.
 */
public final class CopiedBucket extends RawLocalFileSystem {
  static Configuration configuration() {
    Configuration hadoop = new Configuration();
    hadoop.set("fs.s3.impl", CopiedBucket.class.getName());
    return hadoop;
  }

  @Override
  public URI getUri() {
    return URI.create("s3://lake");
  }
}
