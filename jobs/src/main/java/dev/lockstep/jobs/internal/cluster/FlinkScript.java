package dev.lockstep.jobs.internal.cluster;

import static java.util.Objects.requireNonNull;

import dev.lockstep.jobs.internal.pipeline.SmallFiles;
import dev.lockstep.jobs.internal.pipeline.Variables;
import dev.lockstep.table.LockstepException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;

/**
 * A file of Flink SQL, cut into statements. {@code ${NAME}} in a string is filled in from the
 * environment, and stays a part of that string whatever it holds.
 */
final class FlinkScript {

  /** A hint, a comment, quoted text, what starts one of those without an end, or a semicolon. */
  private static final Pattern MARK =
      Pattern.compile("(?s)/\\*.*?\\*/|--[^\\n]*+|'[^']*+'|`[^`]*+`|\"[^\"]*+\"|/\\*|['`\";]");

  /** Without comments, and without its semicolon. */
  record Statement(int line, String text) {}

  private final Path file;
  private final Variables variables;
  private final List<Statement> statements = new ArrayList<>();
  private final Set<String> secrets = new HashSet<>();

  private FlinkScript(Path file, Map<String, String> environment) {
    this.file = file;
    this.variables = new Variables(environment, /* forCluster= */ true);
  }

  static FlinkScript read(Path file, Map<String, String> environment) {
    FlinkScript script = new FlinkScript(file, environment);
    script.cut(SmallFiles.read(file, "script").replace("\r\n", "\n").replace('\r', '\n'));
    return script;
  }

  List<Statement> statements() {
    return statements;
  }

  /** Has no cause, since Flink's exceptions may quote a statement. */
  LockstepException error(int line, String message) {
    String told = message;
    for (String secret : secrets) {
      told = told.replace(secret, "******");
    }
    return new LockstepException("%s, line %d: %s".formatted(file, line, told));
  }

  private void cut(String text) {
    StringBuilder statement = new StringBuilder();
    String lastString = "";
    int line = 1;
    int copied = 0;
    for (Matcher mark = MARK.matcher(text); mark.find(); copied = mark.end()) {
      String between = text.substring(copied, mark.start());
      statement.append(between);
      line += newlinesIn(between);
      String found = mark.group();
      if (found.equals(";")) {
        end(statement, line);
      } else if (found.length() == 1 || found.equals("/*")) {
        throw error(line, "What starts with %s has no end. Close it.".formatted(found));
      } else if (found.startsWith("'")) {
        String content = found.substring(1, found.length() - 1);
        statement
            .append('\'')
            .append(fill(between.strip().equals("=") ? lastString : "", content, line))
            .append('\'');
        lastString = content;
      } else if (found.startsWith("--") || (found.startsWith("/*") && !found.startsWith("/*+"))) {
        statement.append(' ').append("\n".repeat(newlinesIn(found)));
      } else {
        statement.append(found);
      }
      line += newlinesIn(found);
    }
    end(statement.append(text, copied, text.length()), line + newlinesIn(text.substring(copied)));
  }

  private void end(StringBuilder statement, int lastLine) {
    String text = statement.toString().stripLeading();
    if (!text.isEmpty()) {
      statements.add(new Statement(lastLine - newlinesIn(text), text.stripTrailing()));
    }
    statement.setLength(0);
  }

  /** Only Lockstep's own options can wait for the task manager's environment. */
  private String fill(String option, String content, int line) {
    try {
      boolean ours = option.startsWith("lock.") || option.startsWith("mirror.");
      String filled =
          variables.fill(ours ? option : "", content, value -> value.replace("'", "''"));
      if (Variables.isSecret(option) && !filled.isEmpty()) {
        secrets.addAll(List.of(filled, filled.replace("''", "'")));
      }
      return filled;
    } catch (LockstepException e) {
      throw error(line, requireNonNull(e.getMessage()));
    }
  }

  private static int newlinesIn(String text) {
    return StringUtils.countMatches(text, '\n');
  }
}
