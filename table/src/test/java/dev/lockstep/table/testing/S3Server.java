package dev.lockstep.table.testing;

import static java.util.Objects.requireNonNull;

import dev.lockstep.table.internal.config.Options;
import dev.lockstep.table.internal.storage.RandomIds;
import dev.lockstep.table.internal.storage.Storage;
import dev.lockstep.table.internal.storage.StorageOptions;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.apache.flink.util.FileUtils;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.S3Client;

/**
 * SeaweedFS on loopback, deleted when the JVM exits. The keys in the environment may use the bucket
 * {@code lake}, and not {@code forbidden}; {@code missing} does not exist.
 */
public final class S3Server {
  private static final String IDENTITIES =
      """
      {"identities": [
        {"name": "admin", "credentials": [{"accessKey": "admin", "secretKey": "%s"}],
         "actions": ["Admin", "Read", "List", "Write"]},
        {"name": "user", "credentials": [{"accessKey": "%s", "secretKey": "%s"}],
         "actions": ["Read:lake", "List:lake", "Write:lake", "Read:missing", "List:missing", "Write:missing"]}]}
      """;

  private static S3Server shared;

  private final Path folder = Files.createTempDirectory("lockstep-s3");
  private final String adminSecret = RandomIds.next();
  private final int port = Ports.free();
  private final int filerPort = Ports.free();
  private final Process process;

  private S3Server(Path weed) throws IOException {
    Files.writeString(
        folder.resolve("s3.json"),
        IDENTITIES.formatted(
            adminSecret,
            requireNonNull(System.getenv("AWS_ACCESS_KEY_ID")),
            requireNonNull(System.getenv("AWS_SECRET_ACCESS_KEY"))));
    List<String> command =
        new ArrayList<>(
            List.of(
                weed.toString(),
                "server",
                "-dir=" + folder,
                "-ip=127.0.0.1",
                "-ip.bind=127.0.0.1",
                "-master.telemetry=false",
                "-master.raftHashicorp",
                "-master.electionTimeout=500ms",
                "-s3.ip.bind=127.0.0.1",
                "-master.volumeSizeLimitMB=1000",
                "-volume.max=100",
                "-volume.minFreeSpace=0",
                "-filer",
                "-s3",
                "-s3.port.iceberg=0",
                "-s3.config=s3.json",
                "-s3.port=" + port,
                "-s3.port.grpc=" + Ports.free(),
                "-s3.localSocket=" + folder.resolve("s3.sock"),
                "-filer.localSocket=" + folder.resolve("filer.sock")));
    for (String part : List.of("master", "volume", "filer")) {
      command.addAll(
          List.of(
              "-%s.port=%d".formatted(part, part.equals("filer") ? filerPort : Ports.free()),
              "-%s.port.grpc=%d".formatted(part, Ports.free())));
    }
    ProcessBuilder builder =
        new ProcessBuilder(command)
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .redirectOutput(folder.resolve("server.log").toFile());
    // It would make an administrator of those keys.
    builder.environment().keySet().removeIf(name -> name.startsWith("AWS_"));
    process = builder.start();
    Runtime.getRuntime()
        .addShutdownHook(
            new Thread(
                () -> {
                  process.destroyForcibly().onExit().join();
                  FileUtils.deleteDirectoryQuietly(folder.toFile());
                }));
    makeBuckets();
  }

  public static synchronized S3Server shared() throws IOException {
    if (shared == null) {
      shared = new S3Server(Installed.program("LOCKSTEP_TEST_SEAWEEDFS", "weed"));
    }
    return shared;
  }

  public int port() {
    return port;
  }

  /** The bucket {@code lake} over plain HTTP. */
  public String filerUrl() {
    return "http://127.0.0.1:%d/buckets/lake".formatted(filerPort);
  }

  public ProcessHandle process() {
    return process.toHandle();
  }

  /** A place that nothing has used. */
  public static String newLocation() {
    return "s3://lake/" + RandomIds.next();
  }

  /** Lockstep's options for a server, or for a proxy in front of one. */
  public static Map<String, String> optionsFor(int port) {
    return Map.of("s3.endpoint", "http://127.0.0.1:" + port, "s3.path-style", "true");
  }

  public static Storage open(String location, int port) throws IOException {
    return Storage.open(location, Options.parse(optionsFor(port), StorageOptions.ALL));
  }

  public S3Client admin() {
    return S3Client.builder()
        .endpointOverride(URI.create("http://127.0.0.1:" + port))
        .forcePathStyle(true)
        .region(Region.US_EAST_1)
        .credentialsProvider(
            StaticCredentialsProvider.create(AwsBasicCredentials.create("admin", adminSecret)))
        .build();
  }

  /** It is ready at its first good PUT. */
  private void makeBuckets() throws IOException {
    try (S3Client admin = admin()) {
      for (String bucket : List.of("lake", "forbidden")) {
        while (!makes(admin, bucket)) {
          if (!process.isAlive()) {
            throw new IOException(Files.readString(folder.resolve("server.log")));
          }
          LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(100));
        }
      }
    }
  }

  private static boolean makes(S3Client admin, String bucket) {
    try {
      if (admin.listBuckets().buckets().stream().noneMatch(made -> made.name().equals(bucket))) {
        admin.createBucket(create -> create.bucket(bucket));
      }
      admin.putObject(put -> put.bucket(bucket).key("ready"), RequestBody.fromString("yes"));
      return true;
    } catch (SdkException e) {
      return false;
    }
  }
}
