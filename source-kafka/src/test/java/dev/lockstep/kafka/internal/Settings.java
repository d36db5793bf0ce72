package dev.lockstep.kafka.internal;

import dev.lockstep.source.internal.connector.CatalogTable;
import dev.lockstep.source.internal.connector.ConnectorFactory;
import dev.lockstep.source.internal.connector.Selection;
import dev.lockstep.source.internal.connector.SourceTable;
import dev.lockstep.table.TableName;
import java.util.List;
import java.util.function.Predicate;

/** What a pipeline file would say. */
final class Settings {
  private Settings() {}

  static Debezium debezium(
      boolean requiresTransactions,
      boolean snapshotsReplace,
      Predicate<TableName> selected,
      ConnectorFactory.LakeColumns lake) {
    Selection selection =
        new Selection() {
          @Override
          public boolean selects(TableName table) {
            return selected.test(table);
          }

          @Override
          public List<String> keyOf(SourceTable table) {
            return table.key();
          }

          @Override
          public List<SourceTable.Column> columnsOf(SourceTable table) {
            return table.columns();
          }

          @Override
          public boolean isAppendOnly(TableName table) {
            return false;
          }

          @Override
          public boolean canFollow(CatalogTable table) {
            return true;
          }
        };
    String prefix = ModelDebezium.PREFIX;
    return new Debezium(
        prefix,
        prefix + ".transaction",
        ModelDebezium.HEARTBEATS,
        requiresTransactions,
        snapshotsReplace,
        ModelDebezium.PLACEHOLDER,
        Debezium.DecimalMode.PRECISE,
        List.of(),
        selection,
        lake);
  }
}
