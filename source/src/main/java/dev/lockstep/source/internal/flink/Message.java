package dev.lockstep.source.internal.flink;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import dev.lockstep.sink.internal.Shipped;
import dev.lockstep.source.internal.load.Report;
import dev.lockstep.source.internal.load.Work;
import java.util.List;
import org.apache.flink.api.connector.source.SourceEvent;

/** What the subtasks of a source tell each other. */
@JsonTypeInfo(use = JsonTypeInfo.Id.SIMPLE_NAME)
@JsonSubTypes({
  @JsonSubTypes.Type(Message.Hello.class),
  @JsonSubTypes.Type(Message.Reported.class),
  @JsonSubTypes.Type(Message.Resumed.class),
  @JsonSubTypes.Type(Message.Copy.class),
  @JsonSubTypes.Type(Message.Cancel.class),
  @JsonSubTypes.Type(Message.End.class)
})
sealed interface Message {
  /** A message on its way through the {@link Relay}. */
  record Envelope(int reader, Shipped<Message> message) implements SourceEvent {}

  /** To the {@link Relay}: a load waits for a commit, and for nothing else. */
  record CheckpointRequest() implements SourceEvent {}

  /**
   * To the follower, as a subtask starts, with the {@link ReleasedSplit}s that it was restored
   * with.
   */
  record Hello(int reader, List<byte[]> released) implements Message {}

  /** To the follower, with the last checkpoint whose barrier the subtask has passed. */
  record Reported(Report report, long checkpoint) implements Message {}

  /** From the follower: the lake has the pipeline's state. */
  record Resumed() implements Message {}

  record Copy(Work.Range range) implements Message {}

  record Cancel(long range) implements Message {}

  record End() implements Message {}
}
