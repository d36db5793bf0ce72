package dev.lockstep.table.internal.storage;

import dev.lockstep.table.internal.config.Option;
import java.util.List;

/** How to reach a warehouse's storage. Credentials are no options, so no job graph holds them. */
public final class StorageOptions {
  /** A URL may hold a password, so it is checked where it is used, and never printed. */
  public static final Option<String> S3_ENDPOINT = Option.secret("s3.endpoint");

  public static final Option<Boolean> S3_PATH_STYLE = Option.flag("s3.path-style");

  public static final Option<String> S3_REGION =
      Option.text("s3.region")
          .restrictedTo("a region such as eu-west-1", region -> region.matches("[\\w-]+"));

  public static final List<Option<?>> ALL = List.of(S3_ENDPOINT, S3_PATH_STYLE, S3_REGION);

  private StorageOptions() {}
}
