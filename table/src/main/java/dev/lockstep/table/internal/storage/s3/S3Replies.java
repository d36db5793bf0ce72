package dev.lockstep.table.internal.storage.s3;

import static java.util.Objects.requireNonNullElse;

import dev.lockstep.table.internal.storage.Storage;
import dev.lockstep.table.internal.storage.StorageException;
import java.io.EOFException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.NoSuchFileException;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.services.s3.model.S3Exception;

/** Turns the SDK's failures into those of {@link Storage}. */
final class S3Replies {
  static final int NOT_FOUND = 404;
  static final int PRECONDITION_FAILED = 412;
  private static final int BAD_RANGE = 416;

  private S3Replies() {}

  /** The HTTP status, or 0 if there was no reply. */
  static int statusOf(SdkException failure) {
    return failure instanceof S3Exception reply ? reply.statusCode() : 0;
  }

  /** A reply's own message may quote credentials, so only its code is passed on. */
  static IOException explain(SdkException failure, String warehouse, String path) {
    if (Thread.currentThread().isInterrupted()) {
      return new InterruptedIOException("Interrupted while waiting for S3");
    }
    if (!(failure instanceof S3Exception reply)) {
      return new StorageException(
          String.valueOf(failure.getMessage()).contains("Unable to load credentials")
              ? "There are no credentials for %s. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, a profile, or a role."
                  .formatted(warehouse)
              : "S3 cannot be reached for %s (%s). Check s3.endpoint, s3.path-style and the network."
                  .formatted(
                      warehouse,
                      org.apache.commons.lang3.exception.ExceptionUtils.getRootCause(failure)
                          .getMessage()),
          failure);
    }
    int status = reply.statusCode();
    String code =
        reply.awsErrorDetails() == null
            ? ""
            : requireNonNullElse(reply.awsErrorDetails().errorCode(), "");
    if (status == NOT_FOUND && (code.isEmpty() || code.equals("NoSuchKey"))) {
      return new NoSuchFileException(path);
    }
    if (status == BAD_RANGE) {
      return new EOFException(path);
    }
    return new StorageException(
        "S3 answered %s for %s/%s. %s"
            .formatted((status + " " + code).strip(), warehouse, path, cure(status, code)),
        failure);
  }

  private static String cure(int status, String code) {
    if (code.equals("NoSuchBucket")) {
      return "The bucket does not exist: create it, or correct the warehouse.";
    }
    if (status == 301 || code.equals("AuthorizationHeaderMalformed")) {
      return "The bucket is in another region: set s3.region.";
    }
    return switch (status) {
      case 401, 403 ->
          "Access is denied: check the credentials, and that they may list, get, put and delete"
              + " objects there.";
      case 501 ->
          "The store may lack conditional writes, without which commits could be lost: move the"
              + " warehouse.";
      case 507 -> "The store is full: give it more room, or run lockstep clean. Nothing is lost.";
      default ->
          status >= 500 || status == 429 || status == 409
              ? "It is down or overloaded. Nothing is lost: try again once it is back."
              : "Check s3.endpoint, s3.path-style and the credentials.";
    };
  }
}
