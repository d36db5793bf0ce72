package dev.lockstep.jobs.internal.pipeline;

import static java.util.stream.Collectors.joining;

import dev.lockstep.source.internal.connector.ConnectorFactory;
import dev.lockstep.source.internal.connector.Section;
import dev.lockstep.source.internal.connector.SourceOptions;
import dev.lockstep.source.internal.connector.TablePattern;
import dev.lockstep.source.internal.load.SourceSettings;
import dev.lockstep.source.internal.transform.TableSelection;
import dev.lockstep.table.internal.config.Option;
import dev.lockstep.table.internal.config.Options;
import java.util.List;
import java.util.Locale;

/** Reads the {@code source} section, with the connector that its {@code type} names. */
final class SourceSection {
  private static final Option<ConnectorFactory> TYPE =
      Option.of(
          SourceOptions.TYPE.key(),
          ConnectorFactory.ALL.stream().map(ConnectorFactory::type).collect(joining(" or ")),
          type ->
              ConnectorFactory.find(type.strip().toLowerCase(Locale.ROOT))
                  .orElseThrow(IllegalArgumentException::new));

  private final Section section;
  private final ConnectorFactory factory;
  private final Options options;

  SourceSection(Section section) {
    this.section = section;
    factory = section.interpret(TYPE, () -> section.only(TYPE).get(TYPE));
    options = factory.parse(section);
  }

  List<TablePattern> included() {
    return SourceOptions.patterns(section, options, SourceOptions.TABLES);
  }

  List<TablePattern> excluded() {
    return SourceOptions.patterns(section, options, SourceOptions.EXCLUDED);
  }

  SourceSettings settings(
      String pipeline,
      TableSelection selection,
      SourceSettings.SchemaChanges schemaChanges,
      long nonce,
      ConnectorFactory.LakeColumns lake) {
    String mode = options.get(SourceOptions.STARTUP);
    return new SourceSettings(
        factory.create(
            section, options, new ConnectorFactory.Context(pipeline, selection, nonce, lake)),
        selection,
        new SourceSettings.Startup(!mode.endsWith("offset"), mode.equals("snapshot")),
        schemaChanges,
        options.get(SourceOptions.CHUNK_ROWS));
  }
}
