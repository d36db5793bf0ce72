package dev.lockstep.sink.internal;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import dev.lockstep.committer.internal.timeline.SourcePosition;
import dev.lockstep.sink.Change;
import dev.lockstep.table.internal.run.Run;
import java.util.List;

/** What a writer hands to the aggregator ahead of a barrier. No checkpoint ever holds one. */
@JsonTypeInfo(use = JsonTypeInfo.Id.SIMPLE_NAME)
@JsonSubTypes({
  @JsonSubTypes.Type(Staged.Rows.class),
  @JsonSubTypes.Type(Staged.Control.class),
  @JsonSubTypes.Type(Staged.Position.class),
  @JsonSubTypes.Type(Staged.Present.class)
})
public sealed interface Staged {
  /** Runs of one lane, oldest first. */
  record Rows(Lane lane, List<Run> runs) implements Staged {}

  /** A control, and the lane that starts with it. */
  record Control(Lane lane, Change.Kind kind) implements Staged {}

  record Position(SourcePosition source) implements Staged {}

  /** Names the writer task's attempt, whose files must not be taken for orphans. */
  record Present(String attempt) implements Staged {}
}
