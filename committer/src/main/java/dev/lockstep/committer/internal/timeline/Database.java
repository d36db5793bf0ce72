package dev.lockstep.committer.internal.timeline;

import java.util.Map;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/**
 * A database that SQL has created. One also exists as long as it has tables.
 *
 * @param relations its views and external tables, by name
 */
public record Database(
    String name,
    @Nullable String comment,
    Map<String, String> properties,
    Map<String, Relation> relations) {
  /**
   * A view or an external table.
   *
   * @param format "view", or how an external table is stored
   * @param options a view's query and schema, or where and how an external table is read
   */
  public record Relation(String format, LogicalType rowType, Map<String, String> options) {}

  /** Creates or alters a database, or with no {@code database} drops it. */
  public record Change(String name, @Nullable Database database) {}
}
