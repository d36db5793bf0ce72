package dev.lockstep.sql.internal.query;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;

/** The steps of a plan for people to read, each above those that it takes its rows from. */
final class Outline {
  /** One step. It is described once its inputs have been planned. */
  static final class Line {
    private final int depth;
    private Supplier<String> text = () -> "";

    private Line(int depth) {
      this.depth = depth;
    }

    void describe(Supplier<String> description) {
      text = description;
    }
  }

  private final List<Line> lines = new ArrayList<>();
  private int depth;

  /** Plans a step, with its inputs. */
  Operator step(Function<Line, Operator> planner) {
    Line line = new Line(depth++);
    lines.add(line);
    Operator step = planner.apply(line);
    depth--;
    return step;
  }

  Operator step(String description, Supplier<Operator> planner) {
    return step(
        line -> {
          line.describe(() -> description);
          return planner.get();
        });
  }

  List<String> lines() {
    return lines.stream().map(line -> "  ".repeat(line.depth) + line.text.get()).toList();
  }
}
