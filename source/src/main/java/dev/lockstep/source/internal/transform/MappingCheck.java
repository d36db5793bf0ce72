package dev.lockstep.source.internal.transform;

import dev.lockstep.source.internal.connector.CatalogTable;
import dev.lockstep.source.internal.connector.ForeignKey;
import dev.lockstep.source.internal.connector.Remedies;
import dev.lockstep.source.internal.connector.SourceTable;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.config.Spelling;
import dev.lockstep.table.internal.config.TableOptions;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.flink.table.types.logical.LogicalTypeRoot;

/** Where a {@link TableMapping} and a table do not go together. */
final class MappingCheck {
  private static final Set<LogicalTypeRoot> PRINTED_ALIKE =
      EnumSet.of(
          LogicalTypeRoot.VARCHAR,
          LogicalTypeRoot.DECIMAL,
          LogicalTypeRoot.DATE,
          LogicalTypeRoot.TIME_WITHOUT_TIME_ZONE,
          LogicalTypeRoot.TIMESTAMP_WITHOUT_TIME_ZONE,
          LogicalTypeRoot.TIMESTAMP_WITH_LOCAL_TIME_ZONE,
          LogicalTypeRoot.ARRAY);

  private final TableMapping mapping;
  private final Shaping shaping;
  private final SourceTable table;
  private final Projection projection;

  MappingCheck(TableMapping mapping, SourceTable table) {
    this.mapping = mapping;
    this.table = table;
    shaping = mapping.shaping();
    projection = mapping.project(table);
  }

  /** Every reason why a table cannot be copied exactly, each a sentence with its cure. */
  List<String> problems(CatalogTable listing) {
    List<String> found = new ArrayList<>(listing.obstacles());
    found.addAll(misfits());
    boolean unique =
        listing.uniqueKeys().isEmpty()
            || mapping.key().isEmpty()
            || listing.uniqueKeys().stream().anyMatch(toldApartBy()::containsAll);
    if (!unique) {
      found.add(
          "has no unique index on its primary-keys %s, so rows could overwrite each other. Choose a unique key"
              .formatted(mapping.key()));
    }
    return found.stream()
        .map(
            problem ->
                "Source table %s %s, or %s".formatted(table.name(), problem, Remedies.EXCLUDE))
        .toList();
  }

  /** What a user should know of a table that is followed, each a sentence. */
  List<String> remarks() {
    List<String> found = new ArrayList<>();
    table
        .fingerprint()
        .caution()
        .ifPresent(caution -> found.add(table.name() + " " + caution + "."));
    List<SourceTable.Column> copied = mapping.columnsOf(table);
    for (SourceTable.Column column : table.columns()) {
      if (column.obstacle() != null
          && (mapping.chosen().isEmpty() || mapping.chosen().contains(TableMapping.ALL_OTHERS))
          && !shaping.withholds(column.name())
          && !copied.contains(column)) {
        found.add(
            "%s lacks the column '%s', which %s."
                .formatted(table.name(), column.name(), column.obstacle()));
      }
    }
    shaping
        .renames()
        .forEach(
            (name, later) ->
                later.stream()
                    .filter(now -> table.column(now).isPresent() && !mapping.chosen().contains(now))
                    .forEach(
                        now ->
                            found.add(
                                "%s lacks the column '%s', which is taken to be '%s' renamed."
                                    .formatted(table.name(), now, name))));
    List<String> names = copied.stream().map(SourceTable.Column::name).toList();
    for (ForeignKey foreign : table.fingerprint().foreignKeys()) {
      if (foreign.child().equals(table.name()) && !names.containsAll(foreign.columns())) {
        found.add(
            "%s is loaded again whenever its foreign key '%s' acts. Add %s to its projection."
                .formatted(table.name(), foreign.name(), foreign.columns()));
      }
    }
    return found;
  }

  /** Where this mapping and a table's columns do not go together. */
  List<String> misfits() {
    List<String> found = new ArrayList<>();
    List<String> names = table.columns().stream().map(SourceTable.Column::name).toList();
    found.addAll(projection.problems());
    Stream.concat(
            Stream.of(mapping.chosen(), mapping.key(), mapping.partition())
                .flatMap(List::stream)
                .filter(
                    name ->
                        !name.equals(TableMapping.ALL_OTHERS)
                            && !shaping.computed().containsKey(name)),
            Stream.concat(mapping.asText().stream(), shaping.missingFrom(table)))
        .distinct()
        .filter(name -> !names.contains(name))
        .forEach(
            name ->
                found.add(
                    "has no column '%s'. %s Correct its transform"
                        .formatted(name, Spelling.suggest(name, names))));
    shaping.computed().keySet().stream()
        .filter(this::isReserved)
        .forEach(
            name ->
                found.add(
                    "has an expression named '%s', as Lockstep's own column is. Correct its transform"
                        .formatted(name)));
    if (mapping.key().isEmpty() && found.isEmpty() && !shaping.equals(Shaping.NONE)) {
      table.key().stream()
          .filter(name -> projection.standIn(name).isEmpty())
          .forEach(
              name ->
                  found.add(
                      "would lose its key's column '%1$s'. Have its projection keep that, or HMAC_SHA256(%1$s)"
                          .formatted(name)));
    }
    for (SourceTable.Column column : projection.read()) {
      if (column.obstacle() != null) {
        found.add(
            "has the column '%s', which %s. Leave it out with a transform's projection"
                .formatted(column.name(), column.obstacle()));
      } else if (isReserved(column.name()) && projection.copied().contains(column)) {
        found.add(
            "has the column '%s', whose name Lockstep uses. Leave it out or rename it with a transform's projection"
                .formatted(column.name()));
      } else if (mapping.asText().contains(column.name())
          && !PRINTED_ALIKE.contains(column.type().getTypeRoot())) {
        found.add(
            "has the column '%s', which needs no text form. Remove it from text-columns"
                .formatted(column.name()));
      }
    }
    List<String> deciding = new ArrayList<>(mapping.keyOf(table));
    deciding.addAll(
        mapping.inputsOf(
            table,
            TableOptions.parse(mapping.options()).find(TableOptions.ORDERING_FIELD).stream()
                .toList()));
    if (!table.logsWholeRows() && !table.key().isEmpty() && !table.key().containsAll(deciding)) {
      found.add(
          "logs its deletes without all of %s. %s"
              .formatted(deciding, table.fingerprint().cureForPartialRows(table.name())));
    }
    if (mapping.mode() != Mode.MIRROR && mapping.lakeKeyOf(table).isEmpty()) {
      found.add(
          "has no key, which the mode %s needs to tell a row's versions from other rows. Name its primary-keys in its transform"
              .formatted(mapping.mode()));
    }
    if (mapping.mode() == Mode.HISTORY
        && TableOptions.parse(mapping.options()).find(TableOptions.ORDERING_FIELD).isPresent()) {
      found.add(
          "has an ordering.field, and a history keeps the order of the log. Remove that option");
    }
    if (found.isEmpty()) {
      try {
        mapping.define(table, Shard.lakeTableOf(mapping.targets().get(0)));
      } catch (LockstepException e) {
        found.add(
            "does not fit the lake. %s Correct its transform or options".formatted(e.getMessage()));
      }
    }
    return found;
  }

  /** The source's columns in which two rows cannot differ and have one key in the lake. */
  private List<String> toldApartBy() {
    return mapping.inputsOf(
        table,
        mapping.lakeKeyOf(table).stream()
            .filter(
                name ->
                    !shaping.computed().containsKey(name)
                        || shaping.aliased(name).or(() -> shaping.hashed(name)).isPresent())
            .toList());
  }

  private boolean isReserved(String column) {
    return mapping.isOurs(column)
        || (mapping.mode() == Mode.HISTORY && HistoryLayout.OWN.contains(column))
        || (column.equals(Shard.SOURCE) && mapping.targets().stream().anyMatch(Shard::isAlias));
  }
}
