package dev.lockstep.kafka.internal;

import dev.lockstep.source.internal.connector.ConnectorFactory;
import dev.lockstep.source.internal.connector.Section;
import dev.lockstep.source.internal.connector.Selection;
import dev.lockstep.source.internal.connector.SourceOptions;
import dev.lockstep.source.internal.connector.TablePattern;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.config.Option;
import dev.lockstep.table.internal.config.Options;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * What a pipeline knows of the Debezium connector that it follows.
 *
 * @param requiresTransactions false if changes outside transactions are taken too
 * @param snapshotsReplace whether a later snapshot has all of a table's rows
 * @param decimalMode only for events without schemas
 */
record Debezium(
    String prefix,
    String transactionTopic,
    String heartbeatTopic,
    boolean requiresTransactions,
    boolean snapshotsReplace,
    String placeholder,
    @Nullable DecimalMode decimalMode,
    List<TablePattern> fullIdentity,
    Selection selection,
    ConnectorFactory.LakeColumns lake) {

  enum DecimalMode {
    PRECISE,
    STRING,
    DOUBLE
  }

  static final Option<String> PREFIX = Option.text("topic.prefix");
  static final Option<String> TRANSACTIONS =
      SourceOptions.oneOf("transactions", "required", "optional");
  static final Option<String> FULL_IDENTITY =
      Option.text("tables.replica-identity-full").withDefault("");
  static final Option<DecimalMode> DECIMAL_MODE =
      Option.choice("decimal.handling.mode", DecimalMode.class);
  private static final Option<String> LATER_SNAPSHOTS =
      SourceOptions.oneOf("later-snapshots", "replace", "merge");
  private static final Option<String> TRANSACTION_TOPIC =
      Option.text("topic.transaction").withDefault("transaction");
  private static final Option<String> HEARTBEAT_PREFIX =
      Option.text("topic.heartbeat.prefix").withDefault("__debezium-heartbeat");
  private static final Option<String> PLACEHOLDER =
      Option.text("unavailable.value.placeholder").withDefault("__debezium_unavailable_value");

  static final List<Option<?>> OPTIONS =
      List.of(
          PREFIX,
          TRANSACTIONS,
          FULL_IDENTITY,
          DECIMAL_MODE,
          LATER_SNAPSHOTS,
          TRANSACTION_TOPIC,
          HEARTBEAT_PREFIX,
          PLACEHOLDER);

  /** How a user has a table loaded again, to end a sentence. */
  static final String SNAPSHOT_CURE = "have Debezium take a blocking snapshot of it.";

  private static final Pattern UNFIT_FOR_A_TOPIC = Pattern.compile("[^\\w.-]");

  static Debezium of(Section section, Options options, ConnectorFactory.Context context) {
    String prefix = options.get(PREFIX).strip();
    return new Debezium(
        prefix,
        prefix + "." + options.get(TRANSACTION_TOPIC).strip(),
        options.get(HEARTBEAT_PREFIX).strip() + "." + prefix,
        options.get(TRANSACTIONS).equals("required"),
        options.get(LATER_SNAPSHOTS).equals("replace"),
        options.get(PLACEHOLDER),
        options.find(DECIMAL_MODE).orElse(null),
        SourceOptions.patterns(section, options, FULL_IDENTITY),
        context.selection(),
        context.lake());
  }

  /** How the name of a table's topic ends. */
  static String topicPartOf(TableName table) {
    return UNFIT_FOR_A_TOPIC.matcher(table.database() + "." + table.table()).replaceAll("_");
  }

  boolean hasFullIdentity(TableName table) {
    return TablePattern.anyMatches(fullIdentity, table);
  }

  TopicPartition transactionPartition() {
    return new TopicPartition(transactionTopic, 0);
  }

  /** The sentences that follow a finding that the connector sends no transaction metadata. */
  String metadataCure() {
    return "Set provide.transaction.metadata=true on the connector. Or set '%s: optional' on the source: each row then ends up right, but a commit may show half a transaction."
        .formatted(TRANSACTIONS.key());
  }
}
