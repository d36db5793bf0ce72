package dev.lockstep.jobs.internal.pipeline;

import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.config.Secrets;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Fills in {@code ${NAME}} from the environment; {@code $${NAME}} stands for that text itself.
 *
 * @param forCluster whether a secret is left for the process that uses it to look up
 */
public record Variables(Map<String, String> environment, boolean forCluster) {
  private static final Pattern VARIABLE = Pattern.compile("\\$(\\$?)\\{([A-Za-z_][A-Za-z0-9_]*)}");
  private static final Pattern SECRET = Pattern.compile("(?i)password|secret|token|credential");

  public static boolean isSecret(String key) {
    return SECRET.matcher(key).find();
  }

  /** Fills in the value of a key. What comes from the environment is escaped. */
  public String fill(String key, String text, UnaryOperator<String> escape) {
    Matcher whole = VARIABLE.matcher(text);
    if (forCluster && isSecret(key) && whole.matches() && whole.group(1).isEmpty()) {
      String reference = Secrets.referenceTo(whole.group(2));
      // Looked up all the same, so that a missing one is named at once.
      valueOf(whole);
      return reference;
    }
    return whole.replaceAll(
        variable ->
            Matcher.quoteReplacement(
                variable.group(1).isEmpty()
                    ? escape.apply(valueOf(variable))
                    : variable.group().substring(1)));
  }

  private String valueOf(MatchResult variable) {
    String value = environment.get(variable.group(2));
    if (value == null) {
      throw new LockstepException(
          "The environment variable %s is not set. Export it.".formatted(variable.group(2)));
    }
    return value;
  }

  @Override
  public String toString() {
    return "the environment";
  }
}
