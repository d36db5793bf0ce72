package dev.lockstep.table.internal.config;

import java.util.List;
import java.util.Map;

/** The options of one table. */
public final class TableOptions {
  /** How many buckets a keyed table is hashed into. It may grow, and never shrinks. */
  public static final Option<Integer> BUCKETS =
      Option.integer("buckets", 1, 65_536)
          .restrictedTo("a power of two from 1 to 65536", count -> Integer.bitCount(count) == 1)
          .withDefault(4);

  /** The column whose highest value decides among the versions of a key. */
  public static final Option<String> ORDERING_FIELD = Option.text("ordering.field");

  /**
   * Divides the last partition column by time, which then need not be in the key. Only a pipeline
   * sets it.
   */
  public static final Option<PartitionUnit> PARTITION_UNIT =
      Option.choice("partition.unit", PartitionUnit.class);

  /** Those that users set. */
  public static final List<Option<?>> ALL = List.of(BUCKETS, ORDERING_FIELD);

  private static final List<Option<?>> STORED = List.of(BUCKETS, ORDERING_FIELD, PARTITION_UNIT);

  private TableOptions() {}

  public static Options parse(Map<String, String> values) {
    return Options.parse(values, values.containsKey(PARTITION_UNIT.key()) ? STORED : ALL);
  }
}
