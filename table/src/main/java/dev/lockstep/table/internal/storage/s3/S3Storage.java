package dev.lockstep.table.internal.storage.s3;

import dev.lockstep.table.internal.storage.RandomIds;
import dev.lockstep.table.internal.storage.Storage;
import dev.lockstep.table.internal.storage.StoredPaths;
import java.io.EOFException;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.HeadObjectResponse;
import software.amazon.awssdk.services.s3.model.ListObjectsV2Request;
import software.amazon.awssdk.services.s3.model.ObjectIdentifier;
import software.amazon.awssdk.services.s3.model.PutObjectRequest;
import software.amazon.awssdk.services.s3.paginators.ListObjectsV2Iterable;
import software.amazon.awssdk.utils.Md5Utils;

/** A warehouse in an S3 bucket. Create-if-absent is a PUT with {@code If-None-Match}. */
final class S3Storage implements Storage {
  /** Metadata that tells the object of one conditional PUT from any other's, equal bytes or not. */
  private static final String CALL = "lockstep-call";

  private static final int KEYS_IN_A_DELETE = 1000;

  final S3Client client;
  final String bucket;
  private final String prefix;

  /** As the user typed it, since mirrors hand it on to engines that know only one of s3 and s3a. */
  private final String scheme;

  /** The prefix is empty, or ends in a slash. */
  S3Storage(S3Client client, String scheme, String bucket, String prefix) {
    this.scheme = scheme;
    this.client = client;
    this.bucket = bucket;
    this.prefix = prefix;
  }

  @Override
  public String location() {
    return scheme + "://" + bucket + ("/" + prefix).substring(0, prefix.length());
  }

  @Override
  public boolean isRemote() {
    return true;
  }

  @Override
  public boolean createIfAbsent(String path, byte[] content) throws IOException {
    String call = RandomIds.next();
    try {
      client.putObject(
          put(path, content).ifNoneMatch("*").metadata(Map.of(CALL, call)).build(),
          RequestBody.fromBytes(content));
      return true;
    } catch (SdkException e) {
      if (S3Replies.statusOf(e) != S3Replies.PRECONDITION_FAILED) {
        throw S3Replies.explain(e, location(), path);
      }
      // A retry is refused too if it meets the object of an attempt whose reply was lost.
      return !Objects.equals(e.numAttempts(), 1)
          && head(path)
              .filter(
                  found ->
                      found.metadata().entrySet().stream()
                          .anyMatch(
                              entry ->
                                  entry.getKey().equalsIgnoreCase(CALL)
                                      && entry.getValue().equals(call)))
              .isPresent();
    }
  }

  @Override
  public void replace(String path, byte[] content) throws IOException {
    request(
        path, () -> client.putObject(put(path, content).build(), RequestBody.fromBytes(content)));
  }

  @Override
  public OutputStream create(String path) {
    return new S3Upload(this, path);
  }

  @Override
  public byte[] read(String path) throws IOException {
    return request(path, () -> client.getObjectAsBytes(get -> get.bucket(bucket).key(key(path))))
        .asByteArrayUnsafe();
  }

  @Override
  public byte[] read(String path, long offset, int length) throws IOException {
    if (length == 0) {
      return new byte[0];
    }
    String range = "bytes=" + offset + "-" + (offset + length - 1);
    byte[] bytes =
        request(
                path,
                () ->
                    client.getObjectAsBytes(get -> get.bucket(bucket).key(key(path)).range(range)))
            .asByteArrayUnsafe();
    if (bytes.length != length) {
      throw new EOFException("%s ends before byte %d".formatted(path, offset + length));
    }
    return bytes;
  }

  @Override
  public OptionalLong size(String path) throws IOException {
    return head(path)
        .map(found -> OptionalLong.of(found.contentLength()))
        .orElse(OptionalLong.empty());
  }

  @Override
  public List<String> list(String folder) throws IOException {
    return listAfter(folder, "");
  }

  @Override
  public List<String> listAfter(String folder, String name) throws IOException {
    String start = key(folder) + "/";
    return request(
        folder,
        () ->
            listing(
                    start,
                    list -> list.delimiter("/").startAfter(name.isEmpty() ? null : start + name))
                .contents()
                .stream()
                .map(object -> object.key().substring(start.length()))
                // Other tools mark a folder with an empty object, whose name is empty.
                .filter(other -> other.compareTo(name) > 0)
                .sorted()
                .toList());
  }

  @Override
  public List<String> folders(String folder) throws IOException {
    String start = key(folder) + "/";
    return request(
        folder,
        () ->
            listing(start, list -> list.delimiter("/")).commonPrefixes().stream()
                .map(below -> below.prefix().substring(start.length(), below.prefix().length() - 1))
                .sorted()
                .toList());
  }

  @Override
  public List<Entry> walk(String folder) throws IOException {
    return request(
        folder,
        () ->
            listing(key(folder) + "/", list -> list).contents().stream()
                .filter(object -> !object.key().endsWith("/"))
                .map(
                    object ->
                        new Entry(
                            object.key().substring(prefix.length()),
                            object.size(),
                            object.lastModified().toEpochMilli()))
                .toList());
  }

  @Override
  public void delete(String path) throws IOException {
    request(path, () -> client.deleteObject(delete -> delete.bucket(bucket).key(key(path))));
  }

  @Override
  public void deleteAll(Collection<String> paths) throws IOException {
    List<String> all = List.copyOf(paths);
    for (int from = 0; from < all.size(); from += KEYS_IN_A_DELETE) {
      List<String> some = all.subList(from, Math.min(all.size(), from + KEYS_IN_A_DELETE));
      List<ObjectIdentifier> keys =
          some.stream().map(path -> ObjectIdentifier.builder().key(key(path)).build()).toList();
      if (!deletes(keys)) {
        // One by one, a failure is tried again and explained.
        Storage.super.deleteAll(some);
      }
    }
  }

  @Override
  public void close() {}

  String key(String path) {
    return prefix + StoredPaths.requireInside(this, path);
  }

  <T> T request(String path, Supplier<T> call) throws IOException {
    try {
      return call.get();
    } catch (SdkException e) {
      throw S3Replies.explain(e, location(), path);
    }
  }

  private boolean deletes(List<ObjectIdentifier> keys) {
    try {
      return client
          .deleteObjects(
              request -> request.bucket(bucket).delete(delete -> delete.objects(keys).quiet(true)))
          .errors()
          .isEmpty();
    } catch (SdkException e) {
      return false;
    }
  }

  private ListObjectsV2Iterable listing(
      String start, UnaryOperator<ListObjectsV2Request.Builder> form) {
    return client.listObjectsV2Paginator(
        form.apply(ListObjectsV2Request.builder().bucket(bucket).prefix(start)).build());
  }

  private PutObjectRequest.Builder put(String path, byte[] content) {
    return PutObjectRequest.builder()
        .bucket(bucket)
        .key(key(path))
        .contentMD5(Md5Utils.md5AsBase64(content));
  }

  private Optional<HeadObjectResponse> head(String path) throws IOException {
    try {
      return Optional.of(client.headObject(head -> head.bucket(bucket).key(key(path))));
    } catch (SdkException e) {
      if (S3Replies.statusOf(e) == S3Replies.NOT_FOUND) {
        return Optional.empty();
      }
      throw S3Replies.explain(e, location(), path);
    }
  }
}
