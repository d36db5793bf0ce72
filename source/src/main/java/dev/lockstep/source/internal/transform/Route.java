package dev.lockstep.source.internal.transform;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import dev.lockstep.source.internal.connector.Section;
import dev.lockstep.source.internal.connector.TablePattern;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.config.Option;
import dev.lockstep.table.internal.config.Options;
import java.io.Serializable;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Sends the source tables that match to a table of another name.
 *
 * @param source as the user wrote it, for messages
 * @param target may hold the symbol, or else {@code $1} to {@code $9} for the pattern's groups
 * @param symbol stands for the source table's name in the target
 * @param shards whether its tables are {@link Shard}s; null if that follows from the patterns
 */
public record Route(
    String source,
    List<TablePattern> patterns,
    TableName target,
    @Nullable String symbol,
    @Nullable Boolean shards)
    implements Serializable {
  private static final Option<String> SOURCE = Option.text("source-table");
  private static final Option<String> SINK = Option.text("sink-table");
  private static final Option<String> SYMBOL = Option.text("replace-symbol");
  private static final Option<Boolean> SHARDS = Option.flag("shards");
  private static final Pattern GROUP = Pattern.compile("\\$([1-9])");

  public static Route parse(Section section) {
    Options options =
        section.parse(
            List.of(SOURCE, SINK, SYMBOL, SHARDS, Option.text("description")), SOURCE, SINK);
    return new Route(
        options.get(SOURCE),
        section.interpret(SOURCE, () -> TablePattern.parseAll(options.get(SOURCE))),
        section.interpret(SINK, () -> TableName.parse(options.get(SINK))),
        options.find(SYMBOL).orElse(null),
        options.find(SHARDS).orElse(null));
  }

  boolean matches(TableName table) {
    return TablePattern.anyMatches(patterns, table);
  }

  /** Whether it is meant to send more tables than one that it matches to that one's target. */
  boolean merges(TableName table, List<Route> all) {
    if (shards != null) {
      return shards;
    }
    String text = target.toString();
    boolean named = symbol != null && text.contains(symbol);
    Set<Integer> groups =
        symbol != null
            ? Set.of()
            : GROUP
                .matcher(text)
                .results()
                .map(group -> Integer.valueOf(group.group(1)))
                .collect(toSet());
    boolean shared =
        !named
            && groups.isEmpty()
            && (patterns.size() > 1
                || all.stream()
                    .anyMatch(other -> other.target.equals(target) && !other.matches(table)));
    return shared
        || patterns.stream()
            .anyMatch(
                pattern ->
                    pattern.match(table).isPresent() && pattern.canMatchAlike(groups, named));
  }

  /** Where this route sends a table, if it matches. */
  Optional<TableName> targetOf(TableName table) {
    return patterns.stream()
        .flatMap(pattern -> pattern.match(table).stream())
        .findFirst()
        .map(
            match ->
                new TableName(
                    fill(target.database(), table, match), fill(target.table(), table, match)));
  }

  private String fill(String part, TableName table, MatchResult match) {
    if (symbol != null) {
      return part.replace(symbol, table.table());
    }
    return GROUP
        .matcher(part)
        .replaceAll(
            reference ->
                Matcher.quoteReplacement(group(match, Integer.parseInt(reference.group(1)))));
  }

  private String group(MatchResult match, int number) {
    if (number > match.groupCount()) {
      throw new LockstepException(
          "The route to %s uses $%d, but '%s' has no such group. Put that part in parentheses."
              .formatted(target, number, source));
    }
    return requireNonNullElse(match.group(number), "");
  }
}
