package dev.lockstep.bench.speed;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.lockstep.bench.shared.TrialJvm;
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.stream.IntStream;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.types.RowKind;

/**
 * A stream of changes: an insert of every key, then 93% updates and 7% deletes of random keys. Each
 * change follows from its number alone, so the right result can be worked out without a sink.
 *
 * @param changes of each table; a quarter of them are the inserts
 */
record Workload(Shape shape, int tables, long changes) implements Serializable {
  static final int SUBTASKS = TrialJvm.SUBTASKS;

  /** What the keys and rows look like. */
  enum Shape {
    ORDERS(1, 24_000_000),
    SKEWED(1, 24_000_000),
    UUID(1, 12_000_000),
    WIDE(1, 2_000_000),
    TABLES(200, 20_000);

    private final int tables;
    private final long changes;

    Shape(int tables, long changes) {
      this.tables = tables;
      this.changes = changes;
    }

    Workload times(double scale) {
      return new Workload(this, tables, (long) (changes * scale) / 8 * 8);
    }
  }

  private static final List<Cell> ORDER =
      List.of(
          Cell.CUSTOMER,
          Cell.PRODUCT,
          Cell.STATUS,
          Cell.AMOUNT,
          Cell.QUANTITY,
          Cell.NOTE,
          Cell.UPDATED);
  private static final List<Cell> HUNDRED =
      IntStream.range(0, 99).mapToObj(i -> ORDER.get(i % ORDER.size())).toList();

  String columns() {
    return IntStream.range(0, cells().size())
        .mapToObj(i -> "c" + i + " " + cells().get(i).type)
        .collect(joining(", ", shape == Shape.UUID ? "id STRING, " : "id BIGINT, ", ""));
  }

  /** A select list that reads every column but the key. */
  String aggregates() {
    return IntStream.range(0, cells().size())
        .mapToObj(i -> cells().get(i).aggregate.formatted("c" + i))
        .collect(joining(", ", "COUNT(*), ", ""));
  }

  /** What {@link #aggregates} must give over all tables. */
  List<Long> expected() {
    int[] last = new int[Math.toIntExact(changes / 4)];
    for (int n = 0; n < changes; n++) {
      last[(int) keyOf(n)] = n;
    }
    long[] totals = new long[1 + cells().size()];
    for (int n : last) {
      RowData row = change(n);
      if (row.getRowKind() != RowKind.DELETE) {
        totals[0] += tables;
        for (int i = 1; i < totals.length; i++) {
          totals[i] += tables * cells().get(i - 1).summand(row, i);
        }
      }
    }
    return Arrays.stream(totals).boxed().toList();
  }

  GenericRowData change(long n) {
    SplittableRandom random = new SplittableRandom(~n);
    RowKind kind =
        isInsert(n)
            ? RowKind.INSERT
            : random.nextInt(100) < 7 ? RowKind.DELETE : RowKind.UPDATE_AFTER;
    List<Cell> cells = cells();
    GenericRowData row = new GenericRowData(kind, 1 + cells.size());
    long key = keyOf(n);
    row.setField(0, shape == Shape.UUID ? uuid(key) : (Object) key);
    for (int i = 0; i < cells.size(); i++) {
      row.setField(1 + i, cells.get(i).generate(random, n));
    }
    return row;
  }

  /**
   * Each subtask gets a stretch of the numbers and its own keys, so a key's changes have an order.
   */
  private long keyOf(long n) {
    long perSubtask = changes / SUBTASKS;
    long keys = perSubtask / 4;
    double draw = new SplittableRandom(n).nextDouble();
    // Skewed: a tenth of the keys get more than half of the changes.
    double place = shape == Shape.SKEWED ? draw * draw * draw * draw : draw;
    return (isInsert(n) ? n % perSubtask : (long) (place * (double) keys)) * SUBTASKS
        + n / perSubtask;
  }

  private boolean isInsert(long n) {
    return n % (changes / SUBTASKS) < changes / SUBTASKS / 4;
  }

  private List<Cell> cells() {
    return shape == Shape.WIDE ? HUNDRED : ORDER;
  }

  private static StringData uuid(long key) {
    SplittableRandom random = new SplittableRandom(key);
    return StringData.fromBytes(
        new UUID(random.nextLong(), random.nextLong()).toString().getBytes(UTF_8));
  }
}
