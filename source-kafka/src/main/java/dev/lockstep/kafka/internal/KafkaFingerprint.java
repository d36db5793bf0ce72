package dev.lockstep.kafka.internal;

import dev.lockstep.source.internal.connector.CatalogFingerprint;
import dev.lockstep.table.TableName;
import java.util.List;
import java.util.Optional;

/**
 * What is known of a table besides its columns.
 *
 * @param numbered how many columns it has had
 * @param cautions only where a check has looked at its topic
 */
record KafkaFingerprint(int numbered, List<String> cautions) implements CatalogFingerprint {
  @Override
  public Optional<String> caution() {
    return cautions.isEmpty() ? Optional.empty() : Optional.of(String.join(" It ", cautions));
  }

  @Override
  public String cureForPartialRows(TableName table) {
    return "Give it REPLICA IDENTITY FULL in PostgreSQL, and name it in the source's '%s'"
        .formatted(Debezium.FULL_IDENTITY.key());
  }
}
