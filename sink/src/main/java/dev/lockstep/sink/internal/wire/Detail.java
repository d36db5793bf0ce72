package dev.lockstep.sink.internal.wire;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import dev.lockstep.committer.internal.timeline.SourcePosition;
import dev.lockstep.committer.internal.timeline.TableStatus;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.row.RowEncoder;
import dev.lockstep.table.internal.schema.StoredDefinition;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a change says besides its kind, its table's definition and its row. */
@JsonTypeInfo(use = JsonTypeInfo.Id.SIMPLE_NAME)
@JsonSubTypes({
  @JsonSubTypes.Type(Detail.Omitted.class),
  @JsonSubTypes.Type(Detail.Altered.class),
  @JsonSubTypes.Type(Detail.Named.class),
  @JsonSubTypes.Type(Detail.Shard.class),
  @JsonSubTypes.Type(Detail.Position.class),
  @JsonSubTypes.Type(Detail.Status.class),
  @JsonSubTypes.Type(Detail.State.class),
  @JsonSubTypes.Type(Detail.Epoch.class)
})
public sealed interface Detail {
  /** The positions are the words of a {@link java.util.BitSet}. */
  record Omitted(long[] positions, boolean mayBeGone) implements Detail {}

  /** The initial values are text, as a field stores them. */
  record Altered(StoredDefinition before, Map<String, String> kept, Map<String, String> initials)
      implements Detail {}

  /**
   * The row is what a {@link RowEncoder} of its definition has returned. This is never serialized.
   */
  record Encoded() implements Detail {}

  record Named(TableName table) implements Detail {}

  /** The value of a table's first partition column. */
  record Shard(String value) implements Detail {}

  record Position(SourcePosition position) implements Detail {}

  record Status(TableStatus status) implements Detail {}

  /** A table's state or, without a table, the source's own. */
  record State(@Nullable TableName table, @Nullable String state) implements Detail {}

  record Epoch(String id) implements Detail {}
}
