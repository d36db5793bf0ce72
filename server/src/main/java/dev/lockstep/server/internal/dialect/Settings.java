package dev.lockstep.server.internal.dialect;

import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Maps;
import dev.lockstep.sql.internal.Session;
import dev.lockstep.sql.internal.catalog.Catalog;
import dev.lockstep.sql.internal.text.Command;
import dev.lockstep.sql.internal.text.Token;
import dev.lockstep.sql.internal.value.SqlError;
import dev.lockstep.sql.internal.value.Values;
import java.io.IOException;
import java.time.Duration;
import java.time.ZoneOffset;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.flink.util.TimeUtils;
import org.jspecify.annotations.Nullable;

/**
 * PostgreSQL's settings of one session. Those that Lockstep cannot honour take only the value that
 * describes it.
 */
public final class Settings {
  static final String ZONE = "timezone";
  static final String PATH = "search_path";
  static final String READ_ONLY = "default_transaction_read_only";
  private static final String TIMEOUT = "statement_timeout";

  /** A client is told of these whenever they change, under this spelling. */
  private static final List<String> REPORTED =
      List.of(
          "application_name",
          "client_encoding",
          "DateStyle",
          "integer_datetimes",
          "IntervalStyle",
          "server_encoding",
          "server_version",
          "session_authorization",
          "standard_conforming_strings",
          "TimeZone");

  /** A setting's first value, and the values that it takes, in any letter case. */
  private record Rule(String initial, String allowed) {}

  private static final Map<String, Rule> RULES =
      Map.ofEntries(
          rule("application_name", "", ".{0,200}"),
          rule("bytea_output", "hex", "hex"),
          rule("client_encoding", "UTF8", "UTF-?8|UNICODE|SQL_ASCII"),
          rule("client_min_messages", "notice", "\\w{1,10}"),
          rule("datestyle", "ISO, MDY", "ISO(, ?[MDY]{3})?"),
          rule(
              "default_transaction_isolation",
              "serializable",
              "serializable|repeatable read|read (un)?committed"),
          rule("default_table_access_method", "heap", "heap"),
          rule(READ_ONLY, "off", "on|off"),
          rule("extra_float_digits", "1", "[0-3]"),
          rule("integer_datetimes", "on", "on"),
          rule("intervalstyle", "postgres", "postgres"),
          rule("max_identifier_length", "1024", "1024"),
          rule("server_encoding", "UTF8", "UTF8"),
          rule("server_version", "15.0 (Lockstep)", ""),
          rule("server_version_num", "150000", ""),
          rule("standard_conforming_strings", "on", "on"),
          rule(TIMEOUT, "0", "\\d{1,9} ?(ms|s|min|h)?"),
          rule("transaction_isolation", "serializable", "serializable"));

  private final Map<String, String> values = new HashMap<>();
  private final Session session;
  private final String user;

  Settings(Session session, String user) {
    this.session = session;
    this.user = user;
  }

  public Map<String, String> reported() {
    return Maps.toMap(REPORTED, name -> get(name.toLowerCase(Locale.ROOT)));
  }

  /**
   * Psql sends each piece of a block as a query of its own. From any other client, a piece is a
   * block without its END.
   */
  public boolean isPsql() {
    return get("application_name").equals("psql");
  }

  String get(String name) {
    return switch (name) {
      case ZONE -> session.zone().equals(ZoneOffset.UTC) ? "UTC" : session.zone().getId();
      case PATH -> session.schema();
      case "session_authorization" -> user;
      default -> values.getOrDefault(name, ruleOf(name).initial);
    };
  }

  /** Zero for none. */
  Duration statementTimeout() {
    return TimeUtils.parseDuration(get(TIMEOUT));
  }

  /**
   * The statement by which the session takes a setting of its own. Empty for one that is kept here,
   * which this changes.
   */
  Optional<Command> change(String name, @Nullable String value) throws IOException {
    if (name.equals(ZONE)) {
      return Optional.of(new Command.Set("sql.time-zone", value == null ? "UTC" : javaZone(value)));
    }
    if (name.equals(PATH)) {
      Set<String> schemas = session.catalog().schemas();
      List<Token> path =
          Stream.of(requireNonNullElse(value, Catalog.DEFAULT_SCHEMA).split(",", -1))
              .map(schema -> new Token(Token.Kind.WORD, StringUtils.strip(schema, " \""), 0, 0))
              .toList();
      return Optional.of(
          new Command.Use(
              path.stream()
                  .filter(schema -> schema.pick(schemas).isPresent())
                  .findFirst()
                  .orElse(path.get(0))));
    }
    if (name.contains(".") && value != null) {
      return Optional.of(new Command.Set(name, value));
    }
    Rule rule = ruleOf(name);
    if (value != null
        && (value.isEmpty() ? !rule.initial.isEmpty() : !value.matches("(?is)" + rule.allowed))) {
      throw new SqlError(
          "22023",
          "Setting '%s' cannot be %s here. It is %s unless it is set."
              .formatted(name, Values.quote(value), Values.quote(rule.initial)));
    }
    // Clients compare the encoding and the date style with PostgreSQL's own spelling.
    values.put(
        name,
        value == null
                || name.equals("datestyle")
                || name.equals("default_transaction_isolation")
                || value.matches("(?i)UTF-?8|UNICODE")
            ? rule.initial
            : value);
    return Optional.empty();
  }

  /** In POSIX's names, which PostgreSQL follows, a zone east of Greenwich has a minus sign. */
  private static String javaZone(String name) {
    return name.matches("(GMT|UTC)[+-].*") ? StringUtils.replaceChars(name, "+-", "-+") : name;
  }

  private static Rule ruleOf(String name) {
    Rule rule = RULES.get(name);
    if (rule == null) {
      throw new SqlError("42704", "There is no setting '%s' here.".formatted(name));
    }
    return rule;
  }

  private static Map.Entry<String, Rule> rule(String name, String initial, String allowed) {
    return Map.entry(name, new Rule(initial, allowed));
  }
}
