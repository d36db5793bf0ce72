package dev.lockstep.source.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.source.internal.connector.ForeignKey;
import dev.lockstep.source.internal.connector.SourceTable;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableName;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.flink.table.types.logical.DateType;
import org.apache.flink.table.types.logical.IntType;

/** One state of a source table. A row has its values by column number, and column 0 is the key. */
record ModelTable(SourceTable description, List<Map<Integer, String>> rows) {
  /** The number of the column {@code t}. */
  static final int TIME = 3;

  /** That of {@code z}, and the value that it has in each row. */
  static final int WITHHELD = 4;

  static final String CLEAR = "in the clear";

  static ModelTable empty(
      TableName name, Scenario scenario, boolean keyed, int file, List<ForeignKey> foreignKeys) {
    List<SourceTable.Column> columns =
        new ArrayList<>(List.of(column(0, "id"), column(1, "v"), column(2, "w")));
    if (scenario.isShaped(name)) {
      columns.add(2, column(WITHHELD, "z"));
    }
    if (scenario.dated()) {
      columns.add(2, new SourceTable.Column(TIME, "t", "date", new DateType(), null, false));
    }
    return new ModelTable(
        new SourceTable(
            name,
            columns,
            keyed ? List.of("id") : List.of(),
            !keyed || scenario.wholeRows(),
            new ModelFactory.Fingerprint(file, foreignKeys)),
        List.of());
  }

  static SourceTable.Column column(int number, String name) {
    return new SourceTable.Column(number, name, "int", new IntType(), null, false);
  }

  static int key(Map<Integer, String> row) {
    return Integer.parseInt(row.get(0));
  }

  boolean isKeyed() {
    return !description.key().isEmpty();
  }

  List<SourceTable.Column> columns() {
    return description.columns();
  }

  ModelTable withRows(List<Map<Integer, String>> next) {
    return new ModelTable(description, next);
  }

  ModelTable withColumns(List<SourceTable.Column> next) {
    return new ModelTable(
        new SourceTable(
            description.name(),
            next,
            description.key(),
            description.logsWholeRows(),
            description.fingerprint()),
        rows);
  }

  ModelTable inFile(int file) {
    return new ModelTable(
        description.withFingerprint(
            new ModelFactory.Fingerprint(file, description.fingerprint().foreignKeys())),
        rows);
  }

  /** A row as a query gives it that names the columns of a description, which may be outdated. */
  byte[][] cells(SourceTable asked, Map<Integer, String> row) {
    return asked.columns().stream()
        .map(
            column ->
                description
                    .column(column.name())
                    .orElseThrow(() -> new LockstepException("There is no such column.")))
        .map(column -> row.get(column.number()))
        .map(value -> value == null ? null : value.getBytes(UTF_8))
        .toArray(byte[][]::new);
  }

  /** What the filter and the expression of {@link Scenario#SHAPED} make of it. */
  ModelTable shaped() {
    int sum = -1;
    List<Map<Integer, String>> kept = new ArrayList<>();
    for (Map<Integer, String> row : rows) {
      int v = row.get(1) == null ? 0 : Integer.parseInt(row.get(1));
      if ((key(row) + v) % 3 != 0) {
        Map<Integer, String> longer = new HashMap<>(row);
        longer.put(sum, Integer.toString(10 * key(row) + v));
        kept.add(longer);
      }
    }
    return withColumns(
            Stream.concat(
                    columns().stream().filter(column -> column.number() != WITHHELD),
                    Stream.of(column(sum, "s")))
                .toList())
        .withRows(kept);
  }

  /** Its rows with their values by column name, in a fixed order. */
  List<String> printed() {
    return rows.stream()
        .map(
            row -> {
              Map<String, String> named = new TreeMap<>();
              columns().forEach(column -> named.put(column.name(), row.get(column.number())));
              return named.toString();
            })
        .sorted()
        .toList();
  }
}
