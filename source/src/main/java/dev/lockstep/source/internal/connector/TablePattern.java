package dev.lockstep.source.internal.connector;

import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableName;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * A pattern for table names in Flink CDC's notation: regular expressions for database, schema and
 * table, with a dot between them. Inside one, {@code \.} matches any character.
 *
 * @param database the first part, if there are three
 * @param names matches schema and table, joined by a character that no name holds
 */
public record TablePattern(@Nullable String database, Pattern names) implements Serializable {
  private static final String JOINT = "\0";

  /**
   * An escape, a class of characters, the start of a group that captures nothing, or one character.
   */
  private static final Pattern TOKEN =
      Pattern.compile("\\\\.|\\[(?:\\\\.|[^]])*+]|\\(\\?|.", Pattern.DOTALL);

  /** Parses patterns with commas between them. */
  public static List<TablePattern> parseAll(String text) {
    return split(text, ',').stream()
        .map(String::strip)
        .filter(part -> !part.isEmpty())
        .map(TablePattern::parse)
        .toList();
  }

  public static boolean anyMatches(List<TablePattern> patterns, TableName table) {
    return patterns.stream().anyMatch(pattern -> pattern.match(table).isPresent());
  }

  /** The match of a table, whose groups a route may use. */
  public Optional<MatchResult> match(TableName table) {
    Matcher matcher = names.matcher(table.database() + JOINT + table.table());
    return matcher.matches() ? Optional.of(matcher) : Optional.empty();
  }

  /** Whether it spells out each name that it matches, and has no wildcard. */
  public boolean namesInFull() {
    return StringUtils.containsNone(names.pattern().replace("(?:", "("), ".*+?[{\\");
  }

  /**
   * Whether two tables that it matches can agree in some of its groups and, with {@code inName}, in
   * their own names. The same name in any schema is not taken to be meant.
   */
  public boolean canMatchAlike(Set<Integer> groups, boolean inName) {
    String[] parts = without(groups).split(JOINT, -1);
    return (!inName && varies(parts[1]))
        || (varies(parts[0]) && !(parts[0].equals("(?:.*)") && (inName || !groups.isEmpty())));
  }

  private static boolean varies(String expression) {
    return StringUtils.containsAny(
        expression.replaceAll("\\\\\\P{Alpha}|\\(\\?:", ""), ".*+?[{\\|");
  }

  /** Its expression with some groups cut out. */
  private String without(Set<Integer> groups) {
    StringBuilder rest = new StringBuilder();
    int group = 0;
    int depth = 0;
    for (MatchResult token : TOKEN.matcher(names.pattern()).results().toList()) {
      boolean opens = token.group().startsWith("(");
      boolean chosen = token.group().equals("(") && groups.contains(++group);
      if (depth == 0 && !chosen) {
        rest.append(token.group());
      } else {
        depth += opens ? 1 : token.group().equals(")") ? -1 : 0;
      }
    }
    return rest.toString();
  }

  private static TablePattern parse(String text) {
    List<String> parts = split(text, '.').stream().map(part -> part.replace("\\.", ".")).toList();
    int last = parts.size() - 1;
    if (last < 1 || last > 2) {
      throw bad(text, "it has %d parts".formatted(parts.size()));
    }
    try {
      parts.forEach(Pattern::compile);
      return new TablePattern(
          last == 2 ? parts.get(0) : null,
          Pattern.compile(
              "(?:%s)%s(?:%s)".formatted(parts.get(last - 1), JOINT, parts.get(last)),
              Pattern.DOTALL));
    } catch (PatternSyntaxException e) {
      throw bad(text, e.getDescription());
    }
  }

  /** Splits where the separator is neither escaped nor inside brackets or braces. */
  private static List<String> split(String text, char separator) {
    List<String> parts = new ArrayList<>();
    int start = 0;
    int depth = 0;
    for (int i = 0; i < text.length(); i++) {
      char letter = text.charAt(i);
      if (letter == '\\') {
        i++;
      } else if (letter == '[' || letter == '{') {
        depth++;
      } else if (letter == ']' || letter == '}') {
        depth--;
      } else if (letter == separator && depth == 0) {
        parts.add(text.substring(start, i));
        start = i + 1;
      }
    }
    parts.add(text.substring(start));
    return parts;
  }

  private static LockstepException bad(String text, String why) {
    return new LockstepException(
        "'%s' is not a table pattern (%s). Write database.schema.table, with \\.* for any name."
            .formatted(text, why));
  }
}
