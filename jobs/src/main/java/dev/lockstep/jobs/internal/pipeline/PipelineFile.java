package dev.lockstep.jobs.internal.pipeline;

import dev.lockstep.jobs.internal.source.SourceSettings;
import dev.lockstep.sink.internal.SinkOptions;
import dev.lockstep.table.internal.config.Option;
import dev.lockstep.table.internal.config.Options;
import dev.lockstep.table.internal.config.TableOptions;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Reads a pipeline file, which has Flink CDC's shape and key names. It touches no server. */
public final class PipelineFile {
  private static final String TABLE_PREFIX = "table.properties.";
  private static final Option<String> NAME = Option.text("name");
  private static final Option<Integer> PARALLELISM =
      Option.integer("parallelism", 1, 128).withDefault(1);
  private static final Option<SourceSettings.SchemaChanges> SCHEMA_CHANGES =
      Option.choice("schema.change.behavior", SourceSettings.SchemaChanges.class)
          .withDefault(SourceSettings.SchemaChanges.EVOLVE);
  private static final Option<String> SINK_TYPE =
      Option.text("type")
          .restrictedTo("'lockstep'", type -> type.strip().equalsIgnoreCase("lockstep"));

  private PipelineFile() {}

  /**
   * Reads and checks a file.
   *
   * @param overrides options of the sink or of all tables, which win over the file's
   */
  public static Pipeline read(
      Path file, Map<String, String> environment, Map<String, String> overrides) {
    YamlDocument yaml = new YamlDocument(file, environment);
    yaml.requireOnly(List.of("source", "sink", "route", "transform", "pipeline"));
    Options pipeline =
        yaml.section("pipeline").parse(List.of(NAME, PARALLELISM, SCHEMA_CHANGES), NAME);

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

    SourceSection source = new SourceSection(yaml.section("source"));
    TableSelection selection =
        new TableSelection(
            source.included(),
            source.excluded(),
            yaml.list("route").stream().map(Route::parse).toList(),
            yaml.list("transform").stream().map(Transform::parse).toList(),
            tableOptions);
    return new Pipeline(
        pipeline.get(NAME),
        pipeline.get(PARALLELISM),
        source.settings(pipeline.get(NAME), selection, pipeline.get(SCHEMA_CHANGES)),
        Options.parse(sink, SinkOptions.ALL));
  }
}
