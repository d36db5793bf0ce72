package dev.lockstep.source.internal.transform;

import dev.lockstep.source.internal.connector.Section;
import dev.lockstep.source.internal.connector.TablePattern;
import dev.lockstep.sql.internal.text.Lexer;
import dev.lockstep.sql.internal.text.Token;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.config.Option;
import dev.lockstep.table.internal.config.Options;
import dev.lockstep.table.internal.config.PartitionUnit;
import dev.lockstep.table.internal.config.TableOptions;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.EnumUtils;
import org.apache.commons.lang3.StringUtils;

/**
 * What Flink CDC's {@code transform} section says of the tables that match.
 *
 * @param source as the user wrote it, for messages
 * @param chosen see {@link TableMapping}
 */
public record Transform(
    String source,
    List<TablePattern> patterns,
    List<String> chosen,
    List<String> asText,
    List<String> key,
    List<String> partition,
    Map<String, String> options,
    boolean appendOnly,
    boolean keepsRetired,
    Shaping shaping,
    Mode mode)
    implements Serializable {

  static final Transform NONE =
      new Transform(
          "",
          List.of(),
          List.of(),
          List.of(),
          List.of(),
          List.of(),
          Map.of(),
          false,
          false,
          Shaping.NONE,
          Mode.MIRROR);

  private static final Option<String> SOURCE = Option.text("source-table");
  private static final Option<String> PROJECTION = Option.text("projection");
  private static final Option<String> AS_TEXT = Option.text("text-columns");
  private static final Option<String> KEY = Option.text("primary-keys");
  private static final Option<String> PARTITION = Option.text("partition-keys");
  private static final Option<String> OPTIONS = Option.text("table-options");
  private static final Option<String> DELIMITER =
      Option.text("table-options.delimiter").withDefault(",");
  private static final Option<Boolean> APPEND_ONLY = Option.flag("append-only").withDefault(false);
  private static final Option<Boolean> KEEPS_RETIRED =
      Option.flag("keep-retired-partitions").withDefault(false);
  private static final Option<String> FILTER = Option.text("filter");
  private static final Option<String> EXCLUDED = Option.text("exclude-columns");
  private static final Pattern NAME =
      Pattern.compile("\\G\\s*(?:`((?:[^`]|``)++)`|([\\p{L}_$][\\p{L}\\p{N}_$]*+))\\s*(?:,|$)");

  /** A quoted name, which is passed by, or a call with a name for its argument. */
  private static final Pattern CALL =
      Pattern.compile(
          "`(?:[^`]|``)++`|(?:^|,)\\s*(\\w+)\\s*\\(((?:`[^`]*+`|[^()`,])*+)\\)\\s*(?=,|$)");

  public static Transform parse(Section section, HashSecret secret) {
    Options given =
        section.parse(
            List.of(
                SOURCE,
                PROJECTION,
                AS_TEXT,
                KEY,
                PARTITION,
                OPTIONS,
                DELIMITER,
                APPEND_ONLY,
                KEEPS_RETIRED,
                FILTER,
                EXCLUDED,
                Mode.OPTION,
                Option.text("description")),
            SOURCE);
    Function<Option<String>, List<String>> columns =
        option ->
            section.interpret(
                option,
                () -> given.find(option).map(text -> names(option, text)).orElse(List.of()));
    ProjectionText projection =
        section.interpret(PROJECTION, () -> projection(given.find(PROJECTION).orElse("")));
    String filter =
        section.interpret(FILTER, () -> Token.sql(Lexer.tokens(given.find(FILTER).orElse(""))));
    Shaping shaping =
        new Shaping(projection.computed(), columns.apply(EXCLUDED), filter, "", Map.of());
    for (String name : shaping.excluded()) {
      if (projection.chosen().contains(name) && !shaping.computed().containsKey(name)) {
        throw section.error(
            EXCLUDED,
            "The column '%s' is both excluded and in the projection. Remove one.".formatted(name));
      }
    }
    if (shaping.hashes() && !secret.isSet()) {
      throw section.error(
          SOURCE,
          "HMAC_SHA256 needs a secret. Add 'hash.secret: ${HASH_SECRET}' to the pipeline section.");
    }
    Map<String, String> options =
        new HashMap<>(
            section.interpret(
                OPTIONS, () -> tableOptions(given.find(OPTIONS).orElse(""), given.get(DELIMITER))));
    List<String> partition =
        section.interpret(PARTITION, () -> partition(given.find(PARTITION).orElse(""), options));
    return new Transform(
        given.get(SOURCE),
        section.interpret(SOURCE, () -> TablePattern.parseAll(given.get(SOURCE))),
        projection.chosen(),
        columns.apply(AS_TEXT),
        columns.apply(KEY),
        partition,
        options,
        given.get(APPEND_ONLY),
        given.get(KEEPS_RETIRED),
        shaping.with(shaping.hashes() ? secret.check() : "", Map.of()),
        given.get(Mode.OPTION));
  }

  boolean matches(TableName table) {
    return TablePattern.anyMatches(patterns, table);
  }

  /** Returns the columns, with a divided one last, and puts its unit into the options. */
  private static List<String> partition(String text, Map<String, String> options) {
    MatchResult call =
        CALL.matcher(text)
            .results()
            .filter(found -> found.group(1) != null)
            .findFirst()
            .orElse(null);
    if (call == null) {
      return names(PARTITION, text);
    }
    PartitionUnit unit = EnumUtils.getEnumIgnoreCase(PartitionUnit.class, call.group(1));
    String others =
        (text.substring(0, call.start()) + text.substring(call.end()))
            .replaceAll("^\\s*,|,\\s*$", "");
    if (unit == null
        || call.group(2).isBlank()
        || CALL.matcher(others).results().anyMatch(found -> found.group(1) != null)) {
      throw new LockstepException(
          "'partition-keys' takes column names, and one hour(), day(), month() or year() of a column: not '%s'. Give any other expression a name in the projection."
              .formatted(text.strip()));
    }
    options.put(TableOptions.PARTITION_UNIT.key(), unit.toString());
    return names(PARTITION, others.isBlank() ? call.group(2) : others + "," + call.group(2));
  }

  /** A plain list may have names that SQL would not take bare. */
  private static ProjectionText projection(String text) {
    return NAME.matcher(text).replaceAll("").isBlank()
            && names(PROJECTION, text).stream().noneMatch(Projection::isMetadata)
        ? new ProjectionText(names(PROJECTION, text), Map.of())
        : ProjectionText.parse(text);
  }

  private static List<String> names(Option<String> option, String text) {
    List<String> names = new ArrayList<>();
    Matcher name = NAME.matcher(text);
    int end = 0;
    for (; name.find(); end = name.end()) {
      names.add(name.group(1) != null ? name.group(1).replace("``", "`") : name.group(2));
    }
    if (!text.substring(end).isBlank()) {
      throw new LockstepException(
          "'%s' takes column names with commas between them, and no expressions: not '%s'. Put an odd name in backticks."
              .formatted(option.key(), text.substring(end).strip()));
    }
    if (Set.copyOf(names).size() < names.size()) {
      throw new LockstepException("'%s' names a column twice. Remove one.".formatted(option.key()));
    }
    return List.copyOf(names);
  }

  private static Map<String, String> tableOptions(String text, String delimiter) {
    Map<String, String> options = new HashMap<>();
    for (String pair : StringUtils.splitByWholeSeparator(text, delimiter)) {
      if (!pair.isBlank()
          && options.put(
                  StringUtils.substringBefore(pair, '=').strip(),
                  StringUtils.substringAfter(pair, '=').strip())
              != null) {
        throw new LockstepException("'table-options' sets an option twice. Remove one.");
      }
    }
    return Options.parse(options, TableOptions.ALL).asMap();
  }
}
