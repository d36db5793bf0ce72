package dev.lockstep.jobs.internal.pipeline;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import dev.lockstep.jobs.internal.postgres.Database;
import dev.lockstep.jobs.internal.postgres.PostgresSettings;
import dev.lockstep.sink.internal.SinkOptions;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.config.Option;
import dev.lockstep.table.internal.config.Options;
import dev.lockstep.table.internal.config.TableOptions;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Reads a pipeline file, which has Flink CDC's shape and key names. It touches no server. */
public final class PipelineFile {
  private static final String TABLE_PREFIX = "table.properties.";

  /** Flink CDC lets a source and a sink have a name to show. */
  private static final Option<String> NAME = Option.text("name");

  private static final Option<Integer> PARALLELISM =
      Option.integer("parallelism", 1, 128).withDefault(1);
  private static final Option<String> SINK_TYPE = oneOf("type", "lockstep");
  private static final Option<String> SOURCE_TYPE = oneOf("type", "postgres");
  private static final Option<String> HOSTNAME = Option.text("hostname");
  private static final Option<Integer> PORT = Option.integer("port", 1, 65_535).withDefault(5432);
  private static final Option<String> USERNAME = Option.text("username");
  private static final Option<String> PASSWORD = Option.secret("password");
  private static final Option<String> TABLES = Option.text("tables");
  private static final Option<String> EXCLUDED = Option.text("tables.exclude").withDefault("");
  private static final Option<String> SLOT =
      Option.text("slot.name")
          .restrictedTo(
              "up to 63 lower-case letters, digits and underscores",
              slot -> slot.matches("[a-z0-9_]{1,63}"));
  private static final Option<String> PUBLICATION =
      Option.text("publication.name")
          .restrictedTo(
              "up to 63 letters, digits and underscores", name -> name.matches("\\w{1,63}"));
  private static final Option<Integer> CHUNK_ROWS =
      Option.integer("scan.incremental.snapshot.chunk.size", 1, Integer.MAX_VALUE)
          .withDefault(100_000);
  private static final Option<Duration> CONNECT_TIMEOUT =
      Option.duration("connect.timeout").withDefault(Duration.ofSeconds(10));
  private static final List<Option<?>> SOURCE_OPTIONS =
      List.of(
          SOURCE_TYPE,
          NAME,
          HOSTNAME,
          PORT,
          USERNAME,
          PASSWORD,
          TABLES,
          EXCLUDED,
          SLOT,
          PUBLICATION,
          CHUNK_ROWS,
          CONNECT_TIMEOUT,
          oneOf("decoding.plugin.name", "pgoutput"),
          oneOf("scan.startup.mode", "initial"));

  private PipelineFile() {}

  /**
   * Reads and checks a file.
   *
   * @param overrides options of the sink or of all tables, which win over the file's
   */
  public static Pipeline read(
      Path file, Map<String, String> environment, Map<String, String> overrides) {
    YamlDocument yaml = new YamlDocument(file, environment);
    yaml.requireOnly(List.of("source", "sink", "route", "pipeline"));
    Options pipeline = yaml.section("pipeline").parse(List.of(NAME, PARALLELISM), NAME);

    Section sinkSection = yaml.section("sink");
    overrides.forEach(
        (key, value) ->
            sinkSection.override(
                TableOptions.ALL.stream().anyMatch(option -> option.key().equals(key))
                    ? TABLE_PREFIX + key
                    : key,
                value));
    Options tableOptions = sinkSection.take(TABLE_PREFIX).parse(TableOptions.ALL);
    Map<String, String> sink =
        new HashMap<>(
            sinkSection
                .parse(
                    Stream.concat(SinkOptions.ALL.stream(), Stream.of(SINK_TYPE, NAME)).toList(),
                    SINK_TYPE,
                    SinkOptions.WAREHOUSE)
                .asMap());
    sink.keySet().removeAll(Set.of(SINK_TYPE.key(), NAME.key()));
    sink.putIfAbsent(SinkOptions.WRITER_NAME.key(), pipeline.get(NAME));

    PostgresSettings source =
        source(
            yaml.section("source"),
            yaml.list("route").stream().map(Route::parse).toList(),
            pipeline.get(NAME),
            tableOptions);
    return new Pipeline(
        pipeline.get(NAME),
        pipeline.get(PARALLELISM),
        source,
        Options.parse(sink, SinkOptions.ALL));
  }

  private static PostgresSettings source(
      Section section, List<Route> routes, String pipeline, Options tableOptions) {
    Map<String, String> driver =
        new HashMap<>(section.take("debezium.database.").parse(Database.DRIVER_OPTIONS).asMap());
    driver.putAll(section.take("jdbc.properties.").parse(Database.DRIVER_OPTIONS).asMap());
    Options options = section.parse(SOURCE_OPTIONS, SOURCE_TYPE, HOSTNAME, USERNAME, TABLES, SLOT);
    options.find(PASSWORD).ifPresent(password -> driver.put("password", password));
    driver.putIfAbsent(
        "connectTimeout", Long.toString(Math.max(1, options.get(CONNECT_TIMEOUT).toSeconds())));

    List<TablePattern> included =
        section.interpret(TABLES, () -> TablePattern.parseAll(options.get(TABLES)));
    List<TablePattern> excluded =
        section.interpret(EXCLUDED, () -> TablePattern.parseAll(options.get(EXCLUDED)));
    return new PostgresSettings(
        new Database(
            options.get(HOSTNAME).strip(),
            options.get(PORT),
            section.interpret(TABLES, () -> databaseOf(included)),
            options.get(USERNAME),
            driver),
        pipeline,
        options.get(SLOT),
        options.find(PUBLICATION).orElse(options.get(SLOT)),
        new TableSelection(included, excluded, routes),
        tableOptions,
        options.get(CHUNK_ROWS));
  }

  private static String databaseOf(List<TablePattern> patterns) {
    Set<String> names =
        patterns.stream()
            .map(pattern -> requireNonNullElse(pattern.database(), ""))
            .collect(toSet());
    if (names.size() != 1 || names.contains("")) {
      throw new LockstepException(
          "A pipeline reads one database. Start every pattern with its name, as in"
              + " bank.public.\\.*");
    }
    return names.iterator().next();
  }

  private static Option<String> oneOf(String key, String only) {
    return Option.text(key)
        .restrictedTo("'" + only + "'", value -> value.strip().equalsIgnoreCase(only));
  }
}
