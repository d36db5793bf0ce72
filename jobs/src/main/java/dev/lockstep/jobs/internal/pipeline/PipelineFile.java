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
  private static final Option<Integer> PARALLELISM = Option.integer("parallelism", 1, 128);
  private static final Option<SourceSettings.SchemaChanges> SCHEMA_CHANGES =
      Option.choice("schema.change.behavior", SourceSettings.SchemaChanges.class)
          .withDefault(SourceSettings.SchemaChanges.EVOLVE);
  private static final Option<String> SINK_TYPE =
      Option.text("type")
          .restrictedTo("'lockstep'", type -> type.strip().equalsIgnoreCase("lockstep"));

  private final YamlDocument yaml;

  private PipelineFile(Path file, Variables variables) {
    yaml = new YamlDocument(file, variables);
    yaml.requireOnly(List.of("source", "sink", "route", "transform", "pipeline"));
  }

  /** Reads and checks a file, for a job in this process. */
  public static Pipeline read(
      Path file, Map<String, String> environment, Map<String, String> overrides) {
    return new PipelineFile(file, new Variables(environment, /* forCluster= */ false))
        .pipeline(overrides);
  }

  /** Opens a file for a job whose graph Flink will store, so that must hold no secret. */
  public static PipelineFile forCluster(Path file, Map<String, String> environment) {
    return new PipelineFile(file, new Variables(environment, /* forCluster= */ true));
  }

  /** The overrides are options of the sink or of all tables, which win over the file's. */
  public Pipeline pipeline(Map<String, String> overrides) {
    Options pipeline =
        yaml.section("pipeline").parse(List.of(NAME, PARALLELISM, SCHEMA_CHANGES), NAME);
    Options tableOptions = sinkSection(overrides).take(TABLE_PREFIX).parse(TableOptions.ALL);
    Map<String, String> sink = new HashMap<>(sink(overrides).asMap());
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
        pipeline.find(PARALLELISM).orElse(null),
        source.settings(pipeline.get(NAME), selection, pipeline.get(SCHEMA_CHANGES)),
        Options.parse(sink, SinkOptions.ALL));
  }

  /** The sink's options alone, which need no other section and no secret of the source's. */
  public Options sink(Map<String, String> overrides) {
    Section section = sinkSection(overrides);
    section.take(TABLE_PREFIX);
    Map<String, String> sink =
        new HashMap<>(
            section
                .parse(
                    Stream.concat(SinkOptions.ALL.stream(), Stream.of(SINK_TYPE, NAME)).toList(),
                    SINK_TYPE,
                    SinkOptions.WAREHOUSE)
                .asMap());
    sink.keySet().removeAll(Set.of(SINK_TYPE.key(), NAME.key()));
    return Options.parse(sink, SinkOptions.ALL);
  }

  private Section sinkSection(Map<String, String> overrides) {
    Section section = yaml.section("sink");
    overrides.forEach(
        (key, value) ->
            section.override(
                TableOptions.ALL.stream().anyMatch(option -> option.key().equals(key))
                    ? TABLE_PREFIX + key
                    : key,
                value));
    return section;
  }
}
