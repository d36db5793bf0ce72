package dev.lockstep.sink.internal;

import dev.lockstep.sink.internal.wire.Failures;
import dev.lockstep.table.LockstepException;
import java.lang.reflect.Method;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.runtime.operators.coordination.OperatorCoordinator;

/** What Flink has and does not show to a connector. */
public final class FlinkInternals {
  private FlinkInternals() {}

  /** It leads to the job's checkpoint coordinator. */
  public static OperatorCoordinator.Context jobOf(SplitEnumeratorContext<?> enumerator) {
    return (OperatorCoordinator.Context) get(enumerator, "getCoordinatorContext");
  }

  public static Object get(Object owner, String getter) {
    try {
      Method method = owner.getClass().getDeclaredMethod(getter);
      method.setAccessible(true);
      return method.invoke(owner);
    } catch (ReflectiveOperationException e) {
      throw Failures.permanent(
          new LockstepException("Lockstep cannot run on this Flink. Use Flink 2.2.", e));
    }
  }
}
