package dev.lockstep.kafka.internal;

import static java.util.Objects.requireNonNull;

import dev.lockstep.source.internal.connector.Section;
import dev.lockstep.table.internal.config.Option;
import dev.lockstep.table.internal.config.Options;
import dev.lockstep.table.internal.config.Spelling;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.CommonClientConfigs;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.SaslConfigs;
import org.apache.kafka.common.security.plain.PlainLoginModule;
import org.apache.kafka.common.security.scram.ScramLoginModule;

/** The settings of Kafka's clients. They may hold secrets, which no message quotes. */
final class ClientSettings {
  static final Option<String> PROPERTIES = Option.family("properties.");
  static final Option<String> SERVERS = Option.text("properties.bootstrap.servers");
  private static final Option<String> USERNAME = Option.text("username");
  private static final Option<String> PASSWORD = Option.secret("password");
  static final List<Option<?>> OPTIONS = List.of(SERVERS, PROPERTIES, USERNAME, PASSWORD);

  private static final Map<String, String> DEFAULTS =
      Map.of(
          // A partition that is resumed waits for the fetch that is under way.
          ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG, "100",
          ConsumerConfig.FETCH_MAX_BYTES_CONFIG, "16777216",
          ConsumerConfig.MAX_POLL_RECORDS_CONFIG, "500",
          ConsumerConfig.RECEIVE_BUFFER_CONFIG, "-1",
          ConsumerConfig.REQUEST_TIMEOUT_MS_CONFIG, "10000",
          ConsumerConfig.ENABLE_METRICS_PUSH_CONFIG, "false",
          ConsumerConfig.METRIC_REPORTER_CLASSES_CONFIG, "");

  /** The guarantees rest on these. */
  private static final Map<String, String> FIXED =
      Map.of(
          ConsumerConfig.ISOLATION_LEVEL_CONFIG, "read_committed",
          ConsumerConfig.AUTO_OFFSET_RESET_CONFIG, "none",
          ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG, "false",
          ConsumerConfig.ALLOW_AUTO_CREATE_TOPICS_CONFIG, "false");

  private final Map<String, Object> values = new HashMap<>(DEFAULTS);

  ClientSettings(Section section, Options options, String pipeline) {
    values.put(ConsumerConfig.CLIENT_ID_CONFIG, "lockstep-" + pipeline.replaceAll("[^\\w.-]", "_"));
    options.all(PROPERTIES).forEach((key, value) -> values.put(key, check(section, key, value)));
    // The offsets are in the lake.
    values.remove(ConsumerConfig.GROUP_ID_CONFIG);
    values.computeIfAbsent(
        ConsumerConfig.DEFAULT_API_TIMEOUT_MS_CONFIG,
        key -> requireNonNull(values.get(ConsumerConfig.REQUEST_TIMEOUT_MS_CONFIG)));
    values.putAll(FIXED);
    if (options.find(USERNAME).isPresent() || options.find(PASSWORD).isPresent()) {
      logIn(section, options);
    }
  }

  String servers() {
    return String.valueOf(values.get(ConsumerConfig.BOOTSTRAP_SERVERS_CONFIG)).strip();
  }

  Map<String, Object> asMap() {
    return values;
  }

  private static String check(Section section, String key, String value) {
    Option<String> option = Option.secret("properties." + key);
    ConfigDef.ConfigKey known = ConsumerConfig.configDef().configKeys().get(key);
    if (known == null) {
      // A plug-in for logging in may have keys of its own.
      Set<String> names = ConsumerConfig.configNames();
      if (names.stream().anyMatch(name -> Spelling.isSlip(key, name))) {
        throw section.error(
            option,
            "Kafka's consumer has no setting '%s'. %s"
                .formatted(key, Spelling.suggest(key, names)));
      }
      return value;
    }
    if (FIXED.containsKey(key) && !FIXED.get(key).equals(value.strip())) {
      throw section.error(
          option,
          "Lockstep sets '%s' itself, and keeps its offsets in the lake. Remove it."
              .formatted(option.key()));
    }
    try {
      Object parsed = ConfigDef.parseType(key, value, known.type);
      if (known.validator != null) {
        known.validator.ensureValid(key, parsed);
      }
      return value;
    } catch (KafkaException e) {
      String expected =
          known.validator != null
              ? known.validator.toString()
              : known.type == ConfigDef.Type.CLASS
                  ? "a class on the class path"
                  : "of type " + known.type;
      throw section.error(option, "Option '%s' must be %s.".formatted(option.key(), expected));
    }
  }

  private void logIn(Section section, Options options) {
    String mechanism = String.valueOf(values.get(SaslConfigs.SASL_MECHANISM)).strip();
    Class<?> module =
        mechanism.equals("PLAIN")
            ? PlainLoginModule.class
            : mechanism.startsWith("SCRAM-") ? ScramLoginModule.class : null;
    String protocol =
        String.valueOf(values.get(CommonClientConfigs.SECURITY_PROTOCOL_CONFIG)).strip();
    if (module == null
        || !protocol.toUpperCase(Locale.ROOT).startsWith("SASL_")
        || values.containsKey(SaslConfigs.SASL_JAAS_CONFIG)
        || options.find(USERNAME).isEmpty()
        || options.find(PASSWORD).isEmpty()) {
      throw section.error(
          options.find(USERNAME).isPresent() ? USERNAME : PASSWORD,
          "'username' and 'password' go together, and take the place of"
              + " 'properties.sasl.jaas.config'. Set 'properties.security.protocol' to SASL_SSL or"
              + " SASL_PLAINTEXT, and 'properties.sasl.mechanism' to PLAIN, SCRAM-SHA-256 or"
              + " SCRAM-SHA-512.");
    }
    values.put(
        SaslConfigs.SASL_JAAS_CONFIG,
        "%s required username=%s password=%s;"
            .formatted(
                module.getName(), quote(options.get(USERNAME)), quote(options.get(PASSWORD))));
  }

  private static String quote(String text) {
    return '"'
        + text.replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n").replace("\r", "\\r")
        + '"';
  }
}
