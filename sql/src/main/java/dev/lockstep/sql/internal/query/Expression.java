package dev.lockstep.sql.internal.query;

import dev.lockstep.sql.internal.value.Values;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A compiled scalar expression. */
interface Expression {
  @Nullable Object of(@Nullable Object[] row, Execution run);

  /** Null does not hold. */
  default boolean holds(@Nullable Object[] row, Execution run) {
    return of(row, run) instanceof Boolean truth && truth;
  }

  static @Nullable Object[] all(
      List<Expression> expressions, @Nullable Object[] row, Execution run) {
    @Nullable Object[] values = new Object[expressions.size()];
    for (int i = 0; i < values.length; i++) {
      values[i] = expressions.get(i).of(row, run);
    }
    return values;
  }

  /** What rows are hashed by. Null if any value is, since that equals nothing. */
  static @Nullable List<@Nullable Object> key(
      List<Expression> expressions, @Nullable Object[] row, Execution run) {
    List<@Nullable Object> key = Values.keys(all(expressions, row, run));
    return key.contains(null) ? null : key;
  }
}
