package dev.lockstep.source.internal.load;

import dev.lockstep.sink.Change;
import dev.lockstep.source.internal.connector.Session;
import dev.lockstep.source.internal.connector.SourceTable;
import dev.lockstep.source.internal.connector.Subscriptions;
import dev.lockstep.table.TableName;
import java.io.IOException;
import java.util.function.Consumer;
import org.apache.flink.util.function.FunctionWithException;
import org.jspecify.annotations.Nullable;

/**
 * What the {@link LoadMachine} asks for. No method may call the machine, and only {@link #source},
 * {@link #runNow} and {@link #describe} may wait.
 */
public interface Effects {
  void emit(Change change);

  /** See {@link Subscriptions#add}. */
  void follow(SourceTable table, @Nullable String after);

  void unfollow(TableName table);

  /** Is answered by {@link LoadMachine#prepared} or {@link LoadMachine#notPrepared}. */
  void prepare(Work.Prepare work);

  /** Is answered by {@link LoadMachine#verified}. */
  void verify(Work.Verify work);

  /** Is answered by {@link Report}s, the last of which ends it. */
  void copy(int reader, Work.Range range);

  /** The range's rows are no longer wanted. It must end all the same. */
  void cancel(int reader, long range);

  /** {@code done} is called like any input of the machine, with the task's failure or null. */
  void run(Work.Task task, Consumer<@Nullable Exception> done);

  /** Runs a short task, for which all tables wait. */
  void runNow(Work.Task task) throws IOException;

  /** Looks at the latest commit. */
  LakeTable describe(TableName table);

  /** Asks the source what the log's next event depends on. All tables wait meanwhile. */
  <T extends @Nullable Object> T source(FunctionWithException<Session, T, IOException> question)
      throws IOException;
}
