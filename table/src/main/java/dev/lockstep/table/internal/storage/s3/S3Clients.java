package dev.lockstep.table.internal.storage.s3;

import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.config.Options;
import dev.lockstep.table.internal.storage.StorageOptions;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.lang3.exception.ExceptionUtils;
import software.amazon.awssdk.awscore.retry.AwsRetryStrategy;
import software.amazon.awssdk.core.checksums.RequestChecksumCalculation;
import software.amazon.awssdk.core.checksums.ResponseChecksumValidation;
import software.amazon.awssdk.core.exception.SdkClientException;
import software.amazon.awssdk.http.apache5.Apache5HttpClient;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.retries.api.BackoffStrategy;
import software.amazon.awssdk.retries.api.RetryStrategy;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.S3ClientBuilder;
import software.amazon.awssdk.services.s3.model.S3Exception;

/** One client for each server, shared by the whole process so that connections are too. */
final class S3Clients {
  private static final int MOST_ATTEMPTS = 10;
  private static final int CONFLICT = 409;

  private record Server(Optional<URI> endpoint, Optional<String> region, boolean pathStyle) {}

  private static final Map<Server, S3Client> CLIENTS = new ConcurrentHashMap<>();

  private S3Clients() {}

  static S3Client of(Options options) {
    return CLIENTS.computeIfAbsent(
        new Server(
            options.find(StorageOptions.S3_ENDPOINT).map(S3Clients::endpoint),
            options.find(StorageOptions.S3_REGION),
            options.get(StorageOptions.S3_PATH_STYLE)),
        S3Clients::build);
  }

  private static S3Client build(Server server) {
    S3ClientBuilder client =
        S3Client.builder()
            .httpClientBuilder(
                Apache5HttpClient.builder()
                    .maxConnections(256)
                    .connectionTimeout(Duration.ofSeconds(5)))
            .overrideConfiguration(settings -> settings.retryStrategy(retries()))
            .forcePathStyle(server.pathStyle)
            // Not every store takes checksums in trailers. All take Content-MD5, which uploads
            // carry.
            .serviceConfiguration(settings -> settings.chunkedEncodingEnabled(false))
            .requestChecksumCalculation(RequestChecksumCalculation.WHEN_REQUIRED)
            .responseChecksumValidation(ResponseChecksumValidation.WHEN_REQUIRED);
    server.endpoint.ifPresent(client::endpointOverride);
    // A server of one's own must not wait for the SDK to ask an EC2 host for its region.
    server
        .region
        .or(
            () ->
                server.endpoint.map(own -> System.getenv().getOrDefault("AWS_REGION", "us-east-1")))
        .map(Region::of)
        .ifPresent(client::region);
    try {
      return client.build();
    } catch (SdkClientException e) {
      throw new LockstepException(
          "No AWS region is set. Set s3.region or AWS_REGION, or s3.endpoint for a server of your"
              + " own.",
          e);
    }
  }

  private static RetryStrategy retries() {
    return AwsRetryStrategy.standardRetryStrategy().toBuilder()
        .maxAttempts(MOST_ATTEMPTS)
        .circuitBreakerEnabled(false)
        .backoffStrategy(
            BackoffStrategy.exponentialDelay(Duration.ofMillis(25), Duration.ofSeconds(1)))
        .throttlingBackoffStrategy(
            BackoffStrategy.exponentialDelay(Duration.ofMillis(100), Duration.ofSeconds(5)))
        .retryOnException(S3Clients::isWorthAnotherTry)
        .build();
  }

  /** S3 asks for one when two conditional writes have met. The SDK makes none if XML is cut off. */
  private static boolean isWorthAnotherTry(Throwable failure) {
    return failure instanceof S3Exception reply
        ? reply.statusCode() == CONFLICT
        : ExceptionUtils.indexOfType(failure, IOException.class) >= 0
            && !Thread.currentThread().isInterrupted();
  }

  private static URI endpoint(String text) {
    try {
      URI url = new URI(text.strip());
      if (url.getHost() != null
          && url.getUserInfo() == null
          && url.getQuery() == null
          && ("http".equals(url.getScheme()) || "https".equals(url.getScheme()))) {
        return url;
      }
    } catch (URISyntaxException e) {
      // Its message quotes the text.
    }
    throw new LockstepException(
        "Option 's3.endpoint' must be a URL such as https://s3.example.com:9000, with no user or"
            + " password in it.");
  }
}
