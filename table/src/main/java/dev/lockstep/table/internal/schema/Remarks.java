package dev.lockstep.table.internal.schema;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What SQL's DDL says of a table beyond its stored columns. No row depends on it, so writers
 * neither know nor change it.
 *
 * @param columnComments by field id
 * @param keyName the name of the primary key's constraint
 */
public record Remarks(
    @Nullable String comment,
    Map<Integer, String> columnComments,
    List<Computed> computed,
    @Nullable Watermark watermark,
    @Nullable String keyName) {
  public static final Remarks NONE = new Remarks(null, Map.of(), List.of(), null, null);

  /** A column that Flink works out as it reads, and where it stands among all columns. */
  public record Computed(String name, int position, String expression, @Nullable String comment) {}

  public record Watermark(String column, String expression) {}
}
