package dev.lockstep.sql.internal.query;

import com.google.common.collect.AbstractIterator;
import com.google.common.collect.Iterators;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.Function;
import org.apache.flink.util.function.SupplierWithException;
import org.jspecify.annotations.Nullable;

/**
 * A step of a plan. It may be opened many times, and gives rows that are never changed afterwards.
 */
public interface Operator {
  Iterator<@Nullable Object[]> open(Execution run);

  /** Rows from a reader that gives null at its end. */
  static <T> Iterator<T> pulling(
      Execution run, SupplierWithException<@Nullable T, IOException> reader) {
    return new AbstractIterator<>() {
      @Override
      protected @Nullable T computeNext() {
        run.tick();
        try {
          T next = reader.get();
          return next == null ? endOfData() : next;
        } catch (IOException e) {
          throw new UncheckedIOException(e);
        }
      }
    };
  }

  static <A, B> Iterator<B> flatMap(Iterator<A> all, Function<A, Iterator<B>> each) {
    return Iterators.concat(Iterators.transform(all, each::apply));
  }

  /** Reads all rows into memory. */
  default List<@Nullable Object[]> list(Execution run) {
    List<@Nullable Object[]> rows = new ArrayList<>();
    open(run)
        .forEachRemaining(
            row -> {
              run.hold(row);
              rows.add(row);
            });
    return rows;
  }
}
