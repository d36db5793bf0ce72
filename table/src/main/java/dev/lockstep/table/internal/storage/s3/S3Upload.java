package dev.lockstep.table.internal.storage.s3;

import dev.lockstep.table.internal.storage.StorageException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.services.s3.model.CompletedPart;
import software.amazon.awssdk.utils.Md5Utils;

/** Streams one object: by a single PUT if it is small, and else in parts, of which it holds one. */
final class S3Upload extends OutputStream {
  /** S3 takes 10,000 parts, so an object may have 80 GB. */
  private static final int PART_BYTES = 8 << 20;

  private final S3Storage storage;
  private final String path;
  private final String key;
  private final ByteArrayOutputStream part = new ByteArrayOutputStream();
  private final List<CompletedPart> parts = new ArrayList<>();
  private @Nullable String upload;
  private long size;

  /** Closed, or given up after a failure. */
  private boolean ended;

  S3Upload(S3Storage storage, String path) {
    this.storage = storage;
    this.path = path;
    this.key = storage.key(path);
  }

  @Override
  public void write(int value) throws IOException {
    write(new byte[] {(byte) value}, 0, 1);
  }

  @Override
  public void write(byte[] bytes, int offset, int length) throws IOException {
    if (ended) {
      throw new IOException("The upload of %s has ended.".formatted(path));
    }
    try {
      for (int done = 0; done < length; ) {
        if (part.size() == PART_BYTES) {
          sendPart();
        }
        int taken = Math.min(length - done, PART_BYTES - part.size());
        part.write(bytes, offset + done, taken);
        done += taken;
      }
      size += length;
    } catch (IOException e) {
      throw abort(e);
    }
  }

  @Override
  public void close() throws IOException {
    if (ended) {
      return;
    }
    ended = true;
    try {
      if (upload == null) {
        storage.replace(path, part.toByteArray());
      } else {
        sendPart();
        complete();
      }
    } catch (IOException e) {
      throw abort(e);
    }
  }

  private void sendPart() throws IOException {
    if (upload == null) {
      upload =
          storage
              .request(
                  path,
                  () ->
                      storage.client.createMultipartUpload(
                          start -> start.bucket(storage.bucket).key(key)))
              .uploadId();
    }
    byte[] content = part.toByteArray();
    int number = parts.size() + 1;
    String tag =
        storage
            .request(
                path,
                () ->
                    storage.client.uploadPart(
                        send ->
                            send.bucket(storage.bucket)
                                .key(key)
                                .uploadId(upload)
                                .partNumber(number)
                                .contentMD5(Md5Utils.md5AsBase64(content)),
                        RequestBody.fromBytes(content)))
            .eTag();
    parts.add(CompletedPart.builder().partNumber(number).eTag(tag).build());
    part.reset();
  }

  private void complete() throws IOException {
    try {
      storage.request(
          path,
          () ->
              storage.client.completeMultipartUpload(
                  end ->
                      end.bucket(storage.bucket)
                          .key(key)
                          .uploadId(upload)
                          .multipartUpload(all -> all.parts(parts))));
    } catch (StorageException e) {
      // After a lost reply, a retry finds no such upload. Nobody else writes under this name.
      if (storage.size(path).orElse(-1) != size) {
        throw e;
      }
    }
  }

  private IOException abort(IOException cause) {
    ended = true;
    if (upload != null) {
      try {
        storage.request(
            path,
            () ->
                storage.client.abortMultipartUpload(
                    abort -> abort.bucket(storage.bucket).key(key).uploadId(upload)));
      } catch (IOException e) {
        cause.addSuppressed(e);
      }
    }
    return cause;
  }
}
