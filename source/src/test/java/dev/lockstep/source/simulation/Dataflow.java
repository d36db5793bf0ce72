package dev.lockstep.source.simulation;

import dev.lockstep.committer.internal.publish.Ingest;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.sink.Change;
import dev.lockstep.sink.internal.ChangeRouting;
import dev.lockstep.sink.internal.InstantAssembler;
import dev.lockstep.sink.internal.RunStager;
import dev.lockstep.sink.internal.SinkSettings;
import dev.lockstep.sink.internal.wire.Staged;
import dev.lockstep.sink.internal.wire.WriterMessage;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableName;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.function.BooleanSupplier;

/** The real sink without Flink: a router and a writer for each subtask, and aligned barriers. */
final class Dataflow {
  static final int SUBTASKS = 2;

  private static final Set<Change.Kind> REFUSABLE =
      Set.of(
          Change.Kind.ROW,
          Change.Kind.COPIED_ROW,
          Change.Kind.ALTER,
          Change.Kind.HOLD_TO_JOIN,
          Change.Kind.HOLD_TO_REPLACE,
          Change.Kind.RELEASE);

  private final Random random;
  private final BooleanSupplier refuses;
  private final InstantAssembler assembler;
  private final List<RunStager> writers = new ArrayList<>();
  private final List<Channel> channels = new ArrayList<>();

  private static final class Channel {
    ChangeRouting router;
    Deque<WriterMessage> open = new ArrayDeque<>();

    /** What came before the barrier that is under way; null until that has passed. */
    Deque<WriterMessage> sealed;

    long barriers;

    /** The table of the last change that could be refused, after and before that barrier. */
    TableName latest;

    TableName latestSealed;
  }

  Dataflow(SinkSettings settings, Timeline timeline, Random random, BooleanSupplier refuses)
      throws IOException {
    this.random = random;
    this.refuses = refuses;
    assembler = new InstantAssembler(settings, timeline, /* batch= */ false, null);
    for (int subtask = 0; subtask < SUBTASKS; subtask++) {
      Channel channel = new Channel();
      channel.router =
          new ChangeRouting(settings, timeline, subtask, message -> channel.open.add(message));
      channels.add(channel);
      writers.add(new RunStager(settings, timeline, () -> 1 << 20, (rows, run) -> {}));
    }
  }

  void emit(int subtask, Change change) {
    if (REFUSABLE.contains(change.kind())) {
      channels.get(subtask).latest = change.table().name();
    }
    try {
      channels.get(subtask).router.route(change);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  long lastBarrier(int subtask) {
    return channels.get(subtask).barriers;
  }

  /** Lets a subtask pass the barrier, unless it has. Returns a complete checkpoint's ingest. */
  Optional<Ingest> passBarrier(int subtask) throws IOException {
    Channel channel = channels.get(subtask);
    if (channel.sealed == null) {
      channel.router.flush();
      channel.sealed = channel.open;
      channel.open = new ArrayDeque<>();
      channel.latestSealed = channel.latest;
      channel.latest = null;
      channel.barriers++;
    }
    return channels.stream().allMatch(each -> each.sealed != null)
        ? checkpoint()
        : Optional.empty();
  }

  private Optional<Ingest> checkpoint() throws IOException {
    while (channels.stream().anyMatch(channel -> !channel.sealed.isEmpty())) {
      WriterMessage message = channels.get(random.nextInt(SUBTASKS)).sealed.poll();
      if (message != null) {
        writers.get(Math.floorMod(message.route(), SUBTASKS)).add(message);
      }
    }
    channels.forEach(channel -> channel.sealed = null);
    int first = random.nextInt(SUBTASKS);
    for (int i = 0; i < SUBTASKS; i++) {
      RunStager writer = writers.get((first + i) % SUBTASKS);
      writer.flush();
      for (Staged staged : writer.handOver()) {
        assembler.gather(staged);
      }
    }
    for (Channel channel : channels) {
      if (channel.latestSealed != null && refuses.getAsBoolean()) {
        assembler.gather(
            Staged.Status.refusing(channel.latestSealed, new LockstepException("It is refused.")));
      }
    }
    return Optional.ofNullable(assembler.finish());
  }
}
