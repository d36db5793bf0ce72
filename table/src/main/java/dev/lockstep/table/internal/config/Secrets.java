package dev.lockstep.table.internal.config;

import static java.util.stream.Collectors.toMap;

import dev.lockstep.table.LockstepException;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A secret whose value is {@code ${env:NAME}} is read from the environment of the process that uses
 * it. So it stays out of the job graph, which Flink stores.
 */
public final class Secrets {
  private static final Pattern REFERENCE = Pattern.compile("\\$\\{env:(\\w+)}");

  private Secrets() {}

  public static String referenceTo(String variable) {
    return "${env:" + variable + "}";
  }

  public static String reveal(String value) {
    Matcher reference = REFERENCE.matcher(value);
    if (!reference.matches()) {
      return value;
    }
    String secret = System.getenv(reference.group(1));
    if (secret == null) {
      throw new LockstepException(
          "The environment variable %s is not set. Set it for every process of the job."
              .formatted(reference.group(1)));
    }
    return secret;
  }

  public static Map<String, String> reveal(Map<String, String> settings) {
    return settings.entrySet().stream()
        .collect(toMap(Map.Entry::getKey, setting -> reveal(setting.getValue())));
  }
}
