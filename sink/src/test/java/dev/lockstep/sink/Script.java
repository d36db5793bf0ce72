package dev.lockstep.sink;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.source.legacy.SourceFunction;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.OperatorSnapshotFutures;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/** A replayable log of transactions that a test appends to, and a source that reads it. */
@SuppressWarnings("deprecation") // The old source API lets a test say exactly where barriers fall.
final class Script {
  private static final Map<String, Script> ALL = new ConcurrentHashMap<>();

  private final String id = UUID.randomUUID().toString();
  private final List<List<?>> transactions = new CopyOnWriteArrayList<>();
  private volatile int emitted;
  private volatile boolean ended;
  private final AtomicBoolean failing = new AtomicBoolean();
  final AtomicInteger starts = new AtomicInteger();

  /** If set, the next checkpoint is declined once this has returned. */
  final AtomicReference<Runnable> beforeDeclining = new AtomicReference<>();

  /** What the source emits first whenever it is restored. */
  final AtomicReference<List<?>> preamble = new AtomicReference<>(List.of());

  Script() {
    ALL.put(id, this);
  }

  void append(List<?> transaction) {
    transactions.add(transaction);
  }

  /** Fails the source, and waits until it has started again. */
  void failOver() {
    int before = starts.get();
    failing.set(true);
    ScriptedJob.until(() -> starts.get() > before);
  }

  void end() {
    ended = true;
  }

  boolean isDrained() {
    return emitted == transactions.size();
  }

  /** Called before a job starts, since the last one's progress says nothing of it. */
  void forgetProgress() {
    emitted = -1;
  }

  DataStream<Change> read(StreamExecutionEnvironment job) {
    return read(job, TypeInformation.of(Change.class));
  }

  <T> DataStream<T> read(StreamExecutionEnvironment job, TypeInformation<T> type) {
    return job.addSource(new Reader<>(id, type.getTypeClass()), type)
        .uid("script")
        .transform("decliner", type, new Decliner<>(id))
        .setParallelism(1)
        .uid("decliner");
  }

  private static final class Reader<T> implements SourceFunction<T>, CheckpointedFunction {
    private final Class<T> type;
    private final String id;
    private transient ListState<Integer> state;
    private volatile boolean cancelled;
    private int next;

    Reader(String id, Class<T> type) {
      this.type = type;
      this.id = id;
    }

    @Override
    public void initializeState(FunctionInitializationContext context) throws Exception {
      state =
          context
              .getOperatorStateStore()
              .getListState(new ListStateDescriptor<>("next", Integer.class));
      state.get().forEach(restored -> next = restored);
    }

    @Override
    public void run(SourceContext<T> context) throws InterruptedException {
      Script script = ALL.get(id);
      synchronized (context.getCheckpointLock()) {
        if (next > 0) {
          script.preamble.get().forEach(record -> context.collect(type.cast(record)));
        }
      }
      script.emitted = next;
      script.starts.incrementAndGet();
      while (!cancelled && !(script.ended && script.isDrained())) {
        synchronized (context.getCheckpointLock()) {
          while (next < script.transactions.size()) {
            script.transactions.get(next++).forEach(record -> context.collect(type.cast(record)));
          }
          script.emitted = next;
        }
        if (script.failing.getAndSet(false)) {
          throw new IllegalStateException("failed by the test");
        }
        Thread.sleep(1);
      }
    }

    @Override
    public void snapshotState(FunctionSnapshotContext context) throws Exception {
      state.update(List.of(next));
    }

    @Override
    public void cancel() {
      cancelled = true;
    }
  }

  private static final class Decliner<T> extends AbstractStreamOperator<T>
      implements OneInputStreamOperator<T, T> {
    private final String id;

    Decliner(String id) {
      this.id = id;
    }

    @Override
    public void processElement(StreamRecord<T> record) {
      output.collect(record);
    }

    @Override
    public OperatorSnapshotFutures snapshotState(
        long checkpoint,
        long time,
        org.apache.flink.runtime.checkpoint.CheckpointOptions options,
        CheckpointStreamFactory factory)
        throws Exception {
      OperatorSnapshotFutures futures = super.snapshotState(checkpoint, time, options, factory);
      Runnable wait = ALL.get(id).beforeDeclining.getAndSet(null);
      if (wait != null) {
        futures.setOperatorStateManagedFuture(
            new FutureTask<>(
                () -> {
                  wait.run();
                  throw new IOException("declined by the test");
                }));
      }
      return futures;
    }
  }
}
