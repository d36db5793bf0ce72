package dev.lockstep.kafka.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/** Reads the records that are laid out like one example, in one pass over their payload. */
final class EventReader {
  /** Debezium puts it on the insert that ends a change of key. */
  private static final String OLD_KEY = "__debezium.oldkey";

  private final Layout layout;
  private final Framing values;
  private final @Nullable Framing keys;
  private final @Nullable Placeholders placeholders;

  // The parts of the record that is being read.
  private byte[] @Nullable [] before = Event.Change.NO_ROW;
  private byte[] @Nullable [] after = Event.Change.NO_ROW;
  private String op = "";
  private String snapshot = "";
  private String file = "";
  private long offset;
  private long row;
  private long micros;
  private long processed;
  private @Nullable String transaction;
  private long ordinal;

  EventReader(ConsumerRecord<byte[], byte[]> example, Layout layout, Placeholders placeholders)
      throws IOException {
    this.layout = layout;
    this.placeholders = Layout.MYSQL.contains(layout.connector()) ? null : placeholders;
    values = new Framing(example.value());
    keys = example.key() == null ? null : new Framing(example.key());
  }

  /** Null if the record is laid out otherwise. */
  @Nullable Event read(ConsumerRecord<byte[], byte[]> record) throws IOException {
    if (!values.fits(record.value())) {
      return null;
    }
    try (JsonParser json = values.open(record.value())) {
      if (!readPayload(json) || !(op.equals("t") || hasSameKey(record.key()))) {
        return null;
      }
    }
    Event.Op kind = opOf(record);
    if ((kind == Event.Op.DELETE ? before : after).length == 0 && kind != Event.Op.TRUNCATE) {
      throw Envelope.refusal(
          record,
          "lacks its row. Have the database log the keys of deleted rows, and take transforms that"
              + " drop fields off the connector.");
    }
    boolean mayOmit = kind == Event.Op.UPDATE || kind == Event.Op.REKEY;
    boolean isRead = kind == Event.Op.SNAPSHOT || kind == Event.Op.INCREMENTAL;
    return new Event(
        layout.table(),
        new Event.Change(
            kind,
            layout,
            before,
            after,
            mayOmit && placeholders != null ? placeholders.remove(after) : null),
        new Event.Origin(new Place(file, offset, row), micros, processed, marker()),
        isRead ? null : transaction,
        ordinal,
        new Event.Slot(record.partition(), record.offset(), record.timestamp()));
  }

  private Event.Op opOf(ConsumerRecord<byte[], byte[]> record) {
    return switch (op) {
      case "c" -> record.headers().lastHeader(OLD_KEY) == null ? Event.Op.CREATE : Event.Op.REKEY;
      case "u" -> Event.Op.UPDATE;
      case "d" -> Event.Op.DELETE;
      case "t" -> Event.Op.TRUNCATE;
      case "r" -> snapshot.equals("incremental") ? Event.Op.INCREMENTAL : Event.Op.SNAPSHOT;
      default ->
          throw Envelope.refusal(
              record, "has an 'op' that is not known. Leave its table out with tables.exclude.");
    };
  }

  private Event.Marker marker() {
    return switch (snapshot) {
      case "first", "first_in_data_collection" -> Event.Marker.FIRST_OF_TABLE;
      case "last_in_data_collection" -> Event.Marker.LAST_OF_TABLE;
      case "last" -> Event.Marker.LAST;
      default -> Event.Marker.NONE;
    };
  }

  private boolean readPayload(JsonParser json) throws IOException {
    before = after = Event.Change.NO_ROW;
    op = snapshot = file = "";
    offset = row = micros = processed = ordinal = 0;
    transaction = null;
    boolean ownTable = false;
    for (String name = json.nextFieldName(); name != null; name = json.nextFieldName()) {
      if (json.nextToken() == JsonToken.VALUE_NULL) {
        continue;
      }
      switch (name) {
        case "before", "after" -> {
          if (!readRow(json, name)) {
            return false;
          }
        }
        case "source" -> ownTable = readSource(json);
        case "transaction" -> readTransaction(json);
        case "op" -> op = json.getText();
        case "ts_ms" -> processed = Math.max(processed, json.getLongValue() * 1_000_000);
        case "ts_ns" -> processed = json.getLongValue();
        default -> json.skipChildren();
      }
    }
    return ownTable;
  }

  private boolean readRow(JsonParser json, String name) throws IOException {
    List<Layout.Field> fields = layout.fields();
    byte[] @Nullable [] cells = new byte[fields.size()][];
    for (int i = 0; i < cells.length; i++) {
      Layout.Field field = fields.get(i);
      if (!field.name().equals(json.nextFieldName())) {
        return false;
      }
      if (json.nextToken() != JsonToken.VALUE_NULL) {
        cells[i] = field.encoding().read(json).getBytes(UTF_8);
      }
    }
    if (name.equals("after")) {
      after = cells;
    } else {
      before = cells;
    }
    return json.nextToken() == JsonToken.END_OBJECT;
  }

  /** Returns whether it names the layout's table. */
  private boolean readSource(JsonParser json) throws IOException {
    String database = "";
    String schema = "";
    String table = "";
    for (String name = json.nextFieldName(); name != null; name = json.nextFieldName()) {
      if (json.nextToken() == JsonToken.VALUE_NULL) {
        continue;
      }
      switch (name) {
        case "db" -> database = json.getText();
        case "schema" -> schema = json.getText();
        case "table" -> table = json.getText();
        case "snapshot" -> snapshot = json.getText();
        case "ts_ms" -> micros = Math.max(micros, json.getLongValue() * 1000);
        case "ts_us" -> micros = json.getLongValue();
        case "file", "rs_id" -> file = json.getText();
        case "commit_lsn" -> file = json.getText() + file;
        case "change_lsn" -> file += json.getText();
        case "lsn", "pos", "scn" -> offset = json.getValueAsLong();
        case "row", "event_serial_no", "ssn" -> row = json.getValueAsLong();
        default -> json.skipChildren();
      }
    }
    return table.equals(layout.table().table())
        && (schema.isEmpty() ? database : schema).equals(layout.table().database());
  }

  private void readTransaction(JsonParser json) throws IOException {
    for (String name = json.nextFieldName(); name != null; name = json.nextFieldName()) {
      json.nextToken();
      switch (name) {
        case "id" -> transaction = Transaction.idOf(json.getText());
        case "data_collection_order" -> ordinal = json.getLongValue();
        default -> json.skipChildren();
      }
    }
  }

  private boolean hasSameKey(byte @Nullable [] key) throws IOException {
    if (key == null || keys == null) {
      return key == null && keys == null;
    }
    if (!keys.fits(key)) {
      return false;
    }
    if (keys.hasSchema()) {
      return true;
    }
    try (JsonParser json = keys.open(key)) {
      for (String name : layout.key()) {
        if (!name.equals(json.nextFieldName())) {
          return false;
        }
        json.nextToken();
        json.skipChildren();
      }
      return json.nextToken() == JsonToken.END_OBJECT;
    }
  }
}
