package dev.lockstep.kafka.internal;

import dev.lockstep.source.internal.connector.CatalogFingerprint;
import dev.lockstep.source.internal.connector.Connector;
import dev.lockstep.source.internal.connector.ConnectorFactory;
import dev.lockstep.source.internal.connector.Section;
import dev.lockstep.source.internal.connector.SourceOptions;
import dev.lockstep.table.internal.config.Option;
import dev.lockstep.table.internal.config.Options;
import java.util.ArrayList;
import java.util.List;

/**
 * Reads a {@code source} section of type {@code kafka}. Where Debezium has a key's name, it is the
 * same.
 */
public final class KafkaFactory implements ConnectorFactory {
  private static final Option<String> STARTUP = SourceOptions.startup("initial", "latest-offset");

  @Override
  public String type() {
    return "kafka";
  }

  @Override
  public Class<? extends CatalogFingerprint> fingerprintType() {
    return KafkaFingerprint.class;
  }

  @Override
  public Options parse(Section section) {
    List<Option<?>> known = new ArrayList<>(SourceOptions.ALL);
    known.add(STARTUP);
    known.addAll(Debezium.OPTIONS);
    known.addAll(ClientSettings.OPTIONS);
    return section.parse(known, ClientSettings.SERVERS, Debezium.PREFIX, SourceOptions.TABLES);
  }

  @Override
  public Connector create(Section section, Options options, Context context) {
    return new Kafka(
        new ClientSettings(section, options, context.pipeline()),
        Debezium.of(section, options, context),
        options.get(STARTUP).equals("latest-offset"));
  }
}
