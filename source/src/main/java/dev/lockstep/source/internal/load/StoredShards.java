package dev.lockstep.source.internal.load;

import dev.lockstep.source.internal.transform.Replica;
import dev.lockstep.source.internal.transform.Shard;
import dev.lockstep.source.internal.transform.ShardColumns;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.schema.StoredDefinition;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What a pipeline stores with a lake table that shards share.
 *
 * @param address of its source, which tells its shards from another server's of the same names
 * @param columns absent until a shard has been loaded
 * @param bound whether the sink has those columns
 */
public record StoredShards(
    String address, @Nullable ShardColumns columns, boolean bound, List<Member> shards) {
  /** Where a shard's rows stand. */
  public enum Standing {
    /** It has given up a load, or was taken out of the pipeline. */
    IDLE,
    WRITING,
    DROPPED
  }

  /**
   * One shard.
   *
   * @param own the table that it would have alone
   * @param shown whether readers have seen it
   * @param status absent while it is live
   * @param state its {@link StoredTable}; absent once the pipeline has given it up
   * @param departed its replica, if the source has dropped it and readers have yet to see that
   */
  public record Member(
      TableName source,
      String label,
      @Nullable StoredDefinition own,
      Standing standing,
      boolean shown,
      @Nullable OutOfStep status,
      @Nullable String state,
      @Nullable Replica departed) {}

  /** Empty for the state of a table that is not shared. */
  public static Optional<StoredShards> decode(String state) {
    return Optional.of(Journal.decode(state, StoredShards.class))
        .filter(stored -> Objects.nonNull(stored.shards));
  }

  public Optional<Shard> shard(TableName alias) {
    TableName source = Shard.sourceOf(alias);
    ShardColumns shared = columns;
    return shared == null
        ? Optional.empty()
        : shards.stream()
            .filter(member -> member.source.equals(source) && !shared.of(source).isEmpty())
            .findFirst()
            .map(member -> new Shard(alias, member.label, shared.lake(), shared.of(source)));
  }
}
