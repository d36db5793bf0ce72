package dev.lockstep.jobs.internal.pipeline;

import dev.lockstep.committer.internal.state.TableEntry;
import dev.lockstep.committer.internal.state.TableState;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.timeline.WarehouseMarker;
import dev.lockstep.sink.internal.SinkOptions;
import dev.lockstep.source.internal.connector.ConnectorFactory;
import dev.lockstep.source.internal.connector.Section;
import dev.lockstep.source.internal.load.SourceSettings;
import dev.lockstep.source.internal.transform.HashSecret;
import dev.lockstep.source.internal.transform.Route;
import dev.lockstep.source.internal.transform.TableSelection;
import dev.lockstep.source.internal.transform.Transform;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.config.Option;
import dev.lockstep.table.internal.config.Options;
import dev.lockstep.table.internal.config.TableOptions;
import dev.lockstep.table.internal.config.Variables;
import dev.lockstep.table.internal.storage.Storage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.function.SerializableSupplier;

/** Reads a pipeline file, which has Flink CDC's shape and key names. It touches no server. */
public final class PipelineFile {
  private static final String TABLE_PREFIX = "table.properties.";
  private static final Option<String> NAME = Option.text("name");
  private static final Option<Integer> PARALLELISM = Option.integer("parallelism", 1, 128);
  private static final Option<SourceSettings.SchemaChanges> SCHEMA_CHANGES =
      Option.choice("schema.change.behavior", SourceSettings.SchemaChanges.class)
          .withDefault(SourceSettings.SchemaChanges.EVOLVE);
  private static final String HASH_PREFIX = "hash.";
  private static final Option<String> HASH_SECRET = Option.secret(HASH_PREFIX + "secret");
  private static final Option<String> SINK_TYPE =
      Option.text("type")
          .restrictedTo("'lockstep'", type -> type.strip().equalsIgnoreCase("lockstep"));

  private final YamlDocument yaml;

  /**
   * The sections that make up the source, as they were typed. A job graph holds these, and so none
   * of their variables' values.
   *
   * @param nonce see {@link ConnectorFactory.Context}
   */
  private record TypedSource(
      Section source,
      List<Section> routes,
      List<Section> transforms,
      Options tableOptions,
      Options pipeline,
      Options sink,
      long nonce)
      implements SerializableSupplier<SourceSettings> {
    @Override
    public SourceSettings get() {
      HashSecret secret = pipeline.find(HASH_SECRET).map(HashSecret::new).orElse(HashSecret.NONE);
      SourceSection parsed = new SourceSection(source.copy());
      TableSelection selection =
          new TableSelection(
              parsed.included(),
              parsed.excluded(),
              routes.stream().map(Route::parse).toList(),
              transforms.stream().map(rule -> Transform.parse(rule, secret)).toList(),
              tableOptions,
              secret);
      return parsed.settings(
          pipeline.get(NAME),
          selection,
          pipeline.get(SCHEMA_CHANGES),
          nonce,
          table -> columnsOf(selection.mappingFor(table).lakeTables().get(0)));
    }

    private Optional<RowType> columnsOf(TableName lakeTable) throws IOException {
      Storage storage = SinkOptions.openStorage(sink);
      if (WarehouseMarker.find(storage).isEmpty()) {
        return Optional.empty();
      }
      try (Timeline timeline = Timeline.open(storage)) {
        TableEntry table = timeline.latest().table(lakeTable).orElse(null);
        TableState.Contents shown = table == null ? null : table.state().visible();
        return Optional.ofNullable(shown)
            .map(contents -> contents.schema().toDefinition(lakeTable).rowType());
      }
    }
  }

  private PipelineFile(Path file, UnaryOperator<String> values) {
    yaml = new YamlDocument(file, values);
    yaml.requireOnly(List.of("source", "sink", "route", "transform", "pipeline"));
  }

  /** Opens a file whose variables each process of the job looks up for itself. */
  public static PipelineFile open(Path file) {
    return new PipelineFile(file, UnaryOperator.identity());
  }

  /** Reads a file with given values for its variables, which the job graph then holds. */
  public static Pipeline read(
      Path file, Map<String, String> variables, Map<String, String> overrides) {
    return new PipelineFile(file, text -> Variables.escape(Variables.fill(text, variables)))
        .pipeline(overrides);
  }

  /** The overrides are options of the sink or of all tables, which win over the file's. */
  public Pipeline pipeline(Map<String, String> overrides) {
    Options pipeline =
        yaml.section("pipeline")
            .parse(List.of(NAME, PARALLELISM, SCHEMA_CHANGES, HASH_SECRET), NAME);
    Options tableOptions = sinkSection(overrides).take(TABLE_PREFIX).parse(TableOptions.ALL);
    Options sink = namedSink(overrides);
    TypedSource source =
        new TypedSource(
            yaml.section("source"),
            yaml.list("route"),
            yaml.list("transform"),
            tableOptions,
            pipeline,
            sink,
            ThreadLocalRandom.current().nextLong());
    return new Pipeline(
        pipeline.get(NAME), pipeline.find(PARALLELISM).orElse(null), source.get(), source, sink);
  }

  /** The sink's options with the writer's name, which need no secret of the source's. */
  public Options namedSink(Map<String, String> overrides) {
    Map<String, String> sink = new HashMap<>(sink(overrides).asTyped());
    sink.putIfAbsent(SinkOptions.WRITER_NAME.key(), withoutSecret().asTyped().get(NAME.key()));
    return Options.withVariables(sink, SinkOptions.ALL);
  }

  /** The sink's options alone, which need no other section and no secret of the source's. */
  public Options sink(Map<String, String> overrides) {
    Section section = sinkSection(overrides);
    section.take(TABLE_PREFIX);
    return section
        .parse(
            Stream.concat(SinkOptions.ALL.stream(), Stream.of(SINK_TYPE, NAME)).toList(),
            SINK_TYPE,
            SinkOptions.WAREHOUSE)
        .only(SinkOptions.ALL);
  }

  private Options withoutSecret() {
    Section section = yaml.section("pipeline");
    section.take(HASH_PREFIX);
    return section.parse(List.of(NAME, PARALLELISM, SCHEMA_CHANGES), NAME);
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
