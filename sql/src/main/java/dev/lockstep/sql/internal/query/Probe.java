package dev.lockstep.sql.internal.query;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexDynamicParam;
import org.apache.calcite.rex.RexNode;
import org.jspecify.annotations.Nullable;

/**
 * A join's offer of the values that its next rows will match on. It travels down the other side as
 * conditions, which need not be applied. A scan whose whole key they cover takes it up, and then
 * reads only those rows.
 */
final class Probe {
  /** One of the values. */
  static final class Part extends RexDynamicParam {
    private static final AtomicInteger MADE = new AtomicInteger();

    final Probe probe;
    final int position;

    private Part(Probe probe, int position, RelDataType type) {
      super(type, MADE.incrementAndGet());
      this.probe = probe;
      this.position = position;
    }
  }

  boolean taken;

  Part part(int position, RelDataType type) {
    return new Part(this, position, type);
  }

  static Optional<Part> in(RexNode condition) {
    return condition instanceof RexCall call
        ? call.getOperands().stream()
            .filter(Part.class::isInstance)
            .map(Part.class::cast)
            .findFirst()
        : Optional.empty();
  }

  void offer(List<@Nullable Object[]> values, Execution run) {
    run.shared.put(this, values);
  }

  @SuppressWarnings("unchecked") // As it was offered.
  List<@Nullable Object[]> offered(Execution run) {
    return (List<@Nullable Object[]>) requireNonNull(run.shared.get(this));
  }
}
