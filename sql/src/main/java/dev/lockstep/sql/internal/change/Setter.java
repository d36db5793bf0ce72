package dev.lockstep.sql.internal.change;

import dev.lockstep.sql.internal.query.Execution;
import dev.lockstep.sql.internal.query.Planner;
import dev.lockstep.sql.internal.text.Command;
import dev.lockstep.sql.internal.text.Token;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Makes a row to store, by giving some columns of another new values. */
record Setter(Target target, List<Integer> positions, List<Cell> cells) {
  /** See {@link Cell#of} for {@code columns} and {@code offset}. */
  static Setter of(
      Target target,
      List<Integer> positions,
      List<List<Token>> values,
      List<List<Token>> columns,
      int offset,
      Planner.Context context) {
    return new Setter(
        target,
        positions,
        IntStream.range(0, values.size())
            .mapToObj(
                i ->
                    Cell.of(
                        target.orDefault(positions.get(i), values.get(i)),
                        columns,
                        offset,
                        context))
            .toList());
  }

  /** For the SET of an update. */
  static Setter of(
      Target target,
      List<Command.Assignment> assignments,
      List<List<Token>> columns,
      int offset,
      Planner.Context context) {
    return of(
        target,
        target.positions(columnsOf(assignments), assignments.size()),
        valuesOf(assignments),
        columns,
        offset,
        context);
  }

  /** For a new row, whose other columns get their defaults. */
  static Setter ofNewRow(
      Target target,
      List<Token> named,
      List<List<Token>> values,
      List<List<Token>> columns,
      int offset,
      Planner.Context context) {
    return of(
        target,
        target.positions(List.of(), target.fields.size()),
        target.withDefaults(target.positions(named, values.size()), values),
        columns,
        offset,
        context);
  }

  static List<Token> columnsOf(List<Command.Assignment> assignments) {
    return assignments.stream()
        .flatMap(assignment -> Stream.ofNullable(assignment.column()))
        .toList();
  }

  static List<List<Token>> valuesOf(List<Command.Assignment> assignments) {
    return assignments.stream().map(Command.Assignment::value).toList();
  }

  /** The row before is the start of the queried one. */
  @Nullable Object[] apply(@Nullable Object[] queried, Execution run) {
    @Nullable Object[] row = Arrays.copyOf(queried, target.fields.size(), Object[].class);
    for (int i = 0; i < cells.size(); i++) {
      row[positions.get(i)] = target.assign(positions.get(i), cells.get(i).of(queried, run), run);
    }
    target.check(row, run);
    return row;
  }
}
