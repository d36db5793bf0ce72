package dev.lockstep.source.internal.connector;

import static java.util.stream.Collectors.joining;

import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableName;
import java.util.List;

/** Ways out that several errors share. Each ends a sentence. */
public final class Remedies {
  public static final String RELOAD =
      "run 'lockstep reload' with the pipeline's file and start it again, or run it with --reload."
          + " That replaces its tables in one commit.";
  public static final String EXCLUDE = "leave the table out with tables.exclude.";

  private Remedies() {}

  public static String reload(TableName table) {
    return "run 'lockstep reload' with the pipeline's file and %s.".formatted(table);
  }

  /** Throws one error that lists all problems, if there are any. */
  public static void requireNone(List<String> problems) {
    if (problems.size() == 1) {
      throw new LockstepException(problems.get(0));
    }
    if (!problems.isEmpty()) {
      throw new LockstepException(
          problems.stream()
              .collect(
                  joining("\n- ", "%d things need fixing:\n- ".formatted(problems.size()), "")));
    }
  }
}
