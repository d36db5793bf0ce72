package dev.lockstep.committer.internal.timeline;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A database that SQL has created. One also exists as long as it has tables. */
public record Database(String name, @Nullable String comment, Map<String, String> properties) {
  /** Creates or alters a database, or with no {@code database} drops it. */
  public record Change(String name, @Nullable Database database) {}
}
