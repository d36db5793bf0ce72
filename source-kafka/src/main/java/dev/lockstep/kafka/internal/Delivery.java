package dev.lockstep.kafka.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.lockstep.source.internal.connector.LogEvent;
import dev.lockstep.source.internal.connector.Session;
import dev.lockstep.source.internal.connector.SourceTable;
import dev.lockstep.source.internal.connector.Subscription;
import dev.lockstep.source.internal.connector.Subscriptions;
import dev.lockstep.table.TableName;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Reports events through a pipeline's subscriptions, with the changes of columns that they show.
 */
final class Delivery {
  private record Adopted(Subscription subscription, Layout layout) {}

  private final Subscriptions subscriptions;
  private final Map<TableName, Adopted> adopted = new HashMap<>();

  Delivery(Subscriptions subscriptions) {
    this.subscriptions = subscriptions;
  }

  void begin(@Nullable String transaction, long micros) {
    subscriptions.begin(new LogEvent.Begin(position -> false, micros, () -> transaction));
  }

  void describe(Layout layout, boolean whole, Session.Size size) {
    Subscription known = subscriptions.find(layout.table());
    subscriptions.describe(layout.describe(known == null ? null : known.table()), whole, size);
  }

  void change(Event.Change change) {
    Layout layout = change.layout();
    Subscription table =
        change.op() == Event.Op.TRUNCATE ? subscriptions.find(layout.table()) : adopt(layout);
    if (table == null) {
      return;
    }
    boolean needsBefore = layout.logsWholeRows() && change.op() == Event.Op.UPDATE;
    if (needsBefore && change.before().length == 0) {
      table.reload(
          "had an update without its old row. "
              + table.table().fingerprint().cureForPartialRows(layout.table()));
    } else if (change.omitted() != null
        && (change.op() == Event.Op.REKEY || layout.key().isEmpty())) {
      table.reload(
          "had a large value left out of the log, which the lake lacks. "
              + table.table().fingerprint().cureForPartialRows(layout.table()));
    } else {
      switch (change.op()) {
        case CREATE, REKEY, INCREMENTAL, SNAPSHOT -> table.insert(change.after());
        case UPDATE ->
            table.update(needsBefore ? change.before() : null, change.after(), change.omitted());
        case DELETE -> table.delete(change.before());
        case TRUNCATE -> table.truncate();
      }
    }
  }

  void move(Event.Change change, byte[] @Nullable [] origin) {
    Subscription table = adopt(change.layout());
    if (table != null) {
      table.move(origin, change.after(), requireNonNull(change.omitted()));
    }
  }

  /** Returns the table's subscription, if it has one, once that describes the layout. */
  @SuppressWarnings("ReferenceEquality") // See TopicDecoder.
  private @Nullable Subscription adopt(Layout layout) {
    Subscription table = subscriptions.find(layout.table());
    Adopted known = adopted.get(layout.table());
    if (table == null || (known != null && known.subscription == table && known.layout == layout)) {
      return table;
    }
    SourceTable next = layout.describe(table.table());
    if (!next.hasShapeOf(table.table())) {
      alter(table, next, layout);
    }
    adopted.put(layout.table(), new Adopted(table, layout));
    return subscriptions.find(layout.table());
  }

  /** Events show columns and no statements, so some changes leave the older rows in doubt. */
  private static void alter(Subscription table, SourceTable next, Layout layout) {
    SourceTable before = table.table();
    List<Layout.Field> added =
        layout.fields().stream().filter(field -> before.column(field.name()).isEmpty()).toList();
    if (!added.isEmpty()
        && before.columns().stream().anyMatch(column -> next.column(column.name()).isEmpty())) {
      table.reload(
          "has lost a column and gained '%s', which may be the same under a new name"
              .formatted(added.get(0).name()));
      return;
    }
    Map<Integer, byte[]> initial = new HashMap<>();
    for (Layout.Field field : added) {
      if (!field.hasKnownStart()) {
        table.reload(
            "has a new column '%s', whose values in older rows Debezium does not send"
                .formatted(field.name()));
        return;
      }
      if (field.fallback() != null) {
        initial.put(
            next.column(field.name()).orElseThrow().number(), field.fallback().getBytes(UTF_8));
      }
    }
    table.alter(next, initial);
  }
}
