package dev.lockstep.jobs.internal.cluster;

import dev.lockstep.table.LockstepException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.client.DuplicateJobSubmissionException;
import org.apache.flink.table.api.StatementSet;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.config.ExecutionConfigOptions;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes one job of a script. All its INSERTs form one statement set, so those into a warehouse
 * commit together. The script runs again at each failover, so it may only declare things.
 */
final class ScriptJob {
  private static final Pattern SETTING =
      Pattern.compile("(?is)SET\\s*'((?:[^']++|'')*+)'\\s*=\\s*'((?:[^']++|'')*+)'");
  private static final Pattern SET_BRACKET =
      Pattern.compile(
          "(?i)^((EXECUTE\\s+)?STATEMENT\\s+SET\\s+BEGIN\\s+|EXECUTE\\s+|BEGIN\\s+STATEMENT\\s+SET$|END$)");
  private static final Pattern INSERT = Pattern.compile("(?is)INSERT\\b.*");
  private static final Pattern DECLARATION =
      Pattern.compile(
          "(?is)(USE|LOAD|ADD|CREATE\\s+(TEMPORARY|CATALOG|\\w+\\s+IF\\s+NOT\\s+EXISTS))\\b.*");

  private static final Pattern MISSING_TABLE = Pattern.compile("Object '.*' not found");
  private static final Duration LONGEST_PAUSE = Duration.ofSeconds(30);
  private static final Logger LOG = LoggerFactory.getLogger(ScriptJob.class);

  private ScriptJob() {}

  /** Tries again for as long as a table that the script reads is missing. */
  static void submitOnceTablesExist(FlinkScript script) throws InterruptedException {
    for (long pause = 1000; ; pause = Math.min(2 * pause, LONGEST_PAUSE.toMillis())) {
      try {
        submit(script);
        return;
      } catch (LockstepException e) {
        if (!MISSING_TABLE.matcher(String.valueOf(e.getMessage())).find()) {
          throw e;
        }
        LOG.warn("Waiting for a table, as --wait-for-tables asks: {}", e.getMessage());
        Thread.sleep(pause);
      }
    }
  }

  /** Nothing runs before it is known that no statement is refused. */
  static void submit(FlinkScript script) {
    Configuration settings =
        new Configuration()
            .set(
                ExecutionConfigOptions.TABLE_EXEC_UID_GENERATION,
                ExecutionConfigOptions.UidGeneration.ALWAYS);
    List<FlinkScript.Statement> steps = new ArrayList<>();
    for (FlinkScript.Statement statement : script.statements()) {
      String text = SET_BRACKET.matcher(statement.text()).replaceFirst("");
      Matcher setting = SETTING.matcher(text);
      if (setting.matches()) {
        settings.setString(
            setting.group(1).replace("''", "'"), setting.group(2).replace("''", "'"));
      } else if (INSERT.matcher(text).matches() || DECLARATION.matcher(text).matches()) {
        steps.add(new FlinkScript.Statement(statement.line(), text));
      } else if (!text.isEmpty()) {
        throw script.error(
            statement.line(),
            "A job's script runs again at every failover, so it takes only SET 'key' = 'value',"
                + " USE, LOAD, ADD, CREATE CATALOG, CREATE TEMPORARY, CREATE … IF NOT EXISTS and"
                + " INSERT. Run other statements in Flink's SQL client.");
      }
    }
    if (steps.stream().noneMatch(step -> INSERT.matcher(step.text()).matches())) {
      throw script.error(1, "The script has no INSERT, so there is no job to run. Add one.");
    }
    try {
      run(script, settings, steps);
    } catch (RuntimeException e) {
      // After a failover Flink looks among the causes for this one, to go on with the job it has.
      if (script.isQuotedIn(e)
          && !(e instanceof LockstepException)
          && ExceptionUtils.indexOfType(e, DuplicateJobSubmissionException.class) < 0) {
        throw script.error(1, String.valueOf(ExceptionUtils.getRootCause(e).getMessage()));
      }
      throw e;
    }
  }

  private static void run(
      FlinkScript script, Configuration settings, List<FlinkScript.Statement> steps) {
    TableEnvironment tables = TableEnvironment.create(settings);
    StatementSet inserts = tables.createStatementSet();
    for (FlinkScript.Statement step : steps) {
      try {
        if (INSERT.matcher(step.text()).matches()) {
          inserts.addInsertSql(step.text());
        } else {
          tables.executeSql(step.text());
        }
      } catch (RuntimeException e) {
        throw script.error(
            step.line(), String.valueOf(ExceptionUtils.getRootCause(e).getMessage()));
      }
    }
    inserts.execute();
  }
}
