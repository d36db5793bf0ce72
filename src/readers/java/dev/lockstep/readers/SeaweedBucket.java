package dev.lockstep.readers;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URLConnection;
import java.nio.file.Files;
import java.nio.file.StandardCopyOption;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;

/**
 * Lets the readers, which have no client for S3, read {@code s3://lake} over the plain HTTP of
 * SeaweedFS's filer. Only what they call is overridden.
 */
public final class SeaweedBucket extends RawLocalFileSystem {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static volatile String bucket;

  /** Takes the bucket's URL at the filer. */
  static String connect(String url) {
    bucket = url;
    return url;
  }

  static Configuration configuration() {
    Configuration hadoop = new Configuration();
    hadoop.set("fs.s3.impl", SeaweedBucket.class.getName());
    return hadoop;
  }

  @Override
  public URI getUri() {
    return URI.create("s3://lake");
  }

  @Override
  public FSDataInputStream open(Path path, int bufferSize) throws IOException {
    java.nio.file.Path copy = Files.createTempFile("lockstep-reader", "");
    try (InputStream content = get(path, "")) {
      Files.copy(content, copy, StandardCopyOption.REPLACE_EXISTING);
      return FileSystem.getLocal(getConf()).getRaw().open(new Path(copy.toUri()));
    } finally {
      Files.delete(copy);
    }
  }

  @Override
  public boolean exists(Path path) throws IOException {
    try {
      return getFileStatus(path) != null;
    } catch (FileNotFoundException e) {
      return false;
    }
  }

  @Override
  public FileStatus getFileStatus(Path path) throws IOException {
    return statusOf(path, JSON.readTree(get(path, "?metadata=true")));
  }

  @Override
  public FileStatus[] listStatus(Path folder) throws IOException {
    List<FileStatus> files = new ArrayList<>();
    for (JsonNode entry : JSON.readTree(get(folder, "/?limit=100000")).get("Entries")) {
      files.add(
          statusOf(new Path(folder, new Path(entry.get("FullPath").asText()).getName()), entry));
    }
    return files.toArray(FileStatus[]::new);
  }

  private static FileStatus statusOf(Path path, JsonNode entry) {
    boolean isFolder = (int) entry.get("Mode").asLong() < 0;
    long modified = OffsetDateTime.parse(entry.get("Mtime").asText()).toInstant().toEpochMilli();
    return new FileStatus(entry.get("FileSize").asLong(), isFolder, 1, 0, modified, path);
  }

  private static InputStream get(Path path, String query) throws IOException {
    URLConnection request =
        URI.create(bucket + path.toUri().getRawPath() + query).toURL().openConnection();
    request.setRequestProperty("Accept", "application/json");
    return request.getInputStream();
  }
}
