package dev.lockstep.table.internal.storage;

import dev.lockstep.table.LockstepException;
import java.util.regex.Pattern;

/** Paths come from stored metadata, so no storage takes one on trust. */
public final class StoredPaths {
  /** Starts the name of a file that is not yet in its place. No listing shows it. */
  public static final String TEMPORARY_PREFIX = ".tmp-";

  private static final Pattern LEADS_OUT = Pattern.compile("(^|/)\\.{0,2}(/|$)");

  private StoredPaths() {}

  /** Returns a path that names something inside the warehouse. */
  public static String requireInside(Storage warehouse, String path) {
    if (LEADS_OUT.matcher(path).find()) {
      throw new LockstepException(
          "The path '%s' leads out of the warehouse %s, so its metadata is damaged. Restore it from a backup."
              .formatted(path, warehouse.location()));
    }
    return path;
  }
}
