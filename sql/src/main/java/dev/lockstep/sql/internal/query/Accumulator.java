package dev.lockstep.sql.internal.query;

import static java.util.Objects.requireNonNull;

import dev.lockstep.sql.internal.value.Numbers;
import dev.lockstep.sql.internal.value.SqlError;
import dev.lockstep.sql.internal.value.Values;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.sql.SqlAggFunction;
import org.apache.calcite.sql.SqlKind;
import org.jspecify.annotations.Nullable;

/** Works out one aggregate. Its result may be asked for between rows. */
interface Accumulator {
  void add(@Nullable Object[] arguments);

  @Nullable Object result();

  static Function<Execution, Accumulator> of(
      SqlAggFunction function, RelDataType resultType, boolean distinct) {
    Conversion type = Conversion.rounding(resultType);
    SqlKind kind = function.getKind();
    Function<Execution, Accumulator> starter =
        switch (kind) {
          case COUNT, SUM, SUM0, AVG, VAR_POP, VAR_SAMP, STDDEV_POP, STDDEV_SAMP ->
              run -> new Moments(kind, type, run);
          case MIN, MAX, ANY_VALUE ->
              run -> new Extreme(kind == SqlKind.MAX ? 1 : kind == SqlKind.MIN ? -1 : 0);
          case PERCENTILE_CONT, PERCENTILE_DISC ->
              run -> new Percentile(kind == SqlKind.PERCENTILE_CONT);
          case LISTAGG, STRING_AGG, ARRAY_AGG ->
              run -> new Gathering(kind == SqlKind.ARRAY_AGG, run);
          default -> throw SqlError.notSupported("The aggregate " + function.getName());
        };
    Takes takes =
        kind == SqlKind.ARRAY_AGG
            ? Takes.EVERY_ROW
            : kind == SqlKind.COUNT ? Takes.ALL_PRESENT : Takes.FIRST_PRESENT;
    return run -> new Screen(starter.apply(run), takes, distinct ? new HashSet<>() : null, run);
  }

  /** Which of a row's arguments must not be null for the row to count. */
  enum Takes {
    EVERY_ROW,
    FIRST_PRESENT,
    ALL_PRESENT
  }

  /** Keeps nulls and repeats from an accumulator. */
  record Screen(
      Accumulator inner, Takes takes, @Nullable Set<List<@Nullable Object>> seen, Execution run)
      implements Accumulator {
    private boolean isPresent(@Nullable Object[] arguments) {
      return takes == Takes.FIRST_PRESENT
          ? arguments[0] != null
          : !Arrays.asList(arguments).contains(null);
    }

    @Override
    public void add(@Nullable Object[] arguments) {
      if ((takes == Takes.EVERY_ROW || isPresent(arguments))
          && (seen == null || (seen.add(Values.keys(arguments)) && run.hold(arguments) > 0))) {
        inner.add(arguments);
      }
    }

    @Override
    public @Nullable Object result() {
      return inner.result();
    }
  }

  /** Counts and sums. An exact sum overflows only if its end does. */
  final class Moments implements Accumulator {
    private final SqlKind kind;
    private final Conversion type;
    private final Execution run;
    private long count;
    private Number sum = BigDecimal.ZERO;
    private double mean;
    private double squaredDeviations;

    Moments(SqlKind kind, Conversion type, Execution run) {
      this.kind = kind;
      this.type = type;
      this.run = run;
    }

    @Override
    public void add(@Nullable Object[] arguments) {
      count++;
      if (kind != SqlKind.COUNT) {
        Number value = (Number) requireNonNull(arguments[0]);
        sum = Numbers.Operation.ADD.apply(sum, value);
        if (SqlKind.AVG_AGG_FUNCTIONS.contains(kind) && kind != SqlKind.AVG) {
          double deviation = value.doubleValue() - mean;
          mean += deviation / (double) count;
          squaredDeviations += deviation * (value.doubleValue() - mean);
          Numbers.requireFinite("The variance", squaredDeviations, sum);
        }
      }
    }

    @Override
    public @Nullable Object result() {
      double degrees =
          kind == SqlKind.VAR_SAMP || kind == SqlKind.STDDEV_SAMP ? count - 1.0 : (double) count;
      if (degrees <= 0 && kind != SqlKind.COUNT && kind != SqlKind.SUM0) {
        return null;
      }
      return type.of(
          switch (kind) {
            case COUNT -> count;
            case SUM, SUM0 -> sum;
            case AVG -> Numbers.Operation.DIVIDE.apply(sum, count);
            case VAR_POP, VAR_SAMP -> squaredDeviations / degrees;
            default -> Math.sqrt(squaredDeviations / degrees);
          },
          run);
    }
  }

  /** The highest, the lowest or, with a sign of 0, the first. */
  final class Extreme implements Accumulator {
    private final int sign;
    private @Nullable Object best;

    Extreme(int sign) {
      this.sign = sign;
    }

    @Override
    public void add(@Nullable Object[] arguments) {
      if (best == null
          || (sign != 0
              && sign * Integer.signum(Values.compare(requireNonNull(arguments[0]), best)) > 0)) {
        best = arguments[0];
      }
    }

    @Override
    public @Nullable Object result() {
      return best;
    }
  }

  /** All values, as an array or as text with each row's separator before its value. */
  final class Gathering implements Accumulator {
    private final boolean array;
    private final Execution run;
    private final List<@Nullable Object> values = new ArrayList<>();
    private final StringBuilder text = new StringBuilder();
    private boolean empty = true;

    Gathering(boolean array, Execution run) {
      this.array = array;
      this.run = run;
    }

    @Override
    public void add(@Nullable Object[] arguments) {
      run.hold(arguments);
      if (array) {
        values.add(arguments[0]);
      } else {
        Object separator = arguments.length > 1 ? arguments[1] : ",";
        text.append(empty || separator == null ? "" : Values.text(separator, run.zone()))
            .append(Values.text(requireNonNull(arguments[0]), run.zone()));
      }
      empty = false;
    }

    @Override
    public @Nullable Object result() {
      return empty ? null : array ? new ArrayList<>(values) : text.toString();
    }
  }

  /** Takes each value, in order, and the fraction that is asked for. */
  final class Percentile implements Accumulator {
    private final boolean interpolates;
    private final List<Object> values = new ArrayList<>();
    private BigDecimal fraction = BigDecimal.ZERO;

    Percentile(boolean interpolates) {
      this.interpolates = interpolates;
    }

    @Override
    public void add(@Nullable Object[] arguments) {
      values.add(requireNonNull(arguments[0]));
      fraction = Numbers.decimal((Number) requireNonNull(arguments[1]));
    }

    @Override
    public @Nullable Object result() {
      if (values.isEmpty()) {
        return null;
      }
      if (!interpolates) {
        return values.get(
            Math.max(
                    1,
                    fraction
                        .multiply(BigDecimal.valueOf(values.size()))
                        .setScale(0, RoundingMode.CEILING)
                        .intValue())
                - 1);
      }
      double position = fraction.doubleValue() * (values.size() - 1);
      double below = (Double) values.get((int) position);
      double above = (Double) values.get((int) Math.ceil(position));
      return below == above ? below : below + (above - below) * (position - Math.floor(position));
    }
  }
}
