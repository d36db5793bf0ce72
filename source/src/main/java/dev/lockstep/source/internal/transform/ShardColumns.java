package dev.lockstep.source.internal.transform;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.config.TableOptions;
import dev.lockstep.table.internal.schema.ColumnTypes;
import dev.lockstep.table.internal.schema.StoredDefinition;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.VarCharType;

/**
 * The columns of a table that {@link Shard}s share: all that any of them has. Columns of one name
 * share a lake column if one type can hold them all, and those of the key if they have one place in
 * it. The lake stores this.
 *
 * @param byShard by source table, the lake's name for each of its columns
 */
public record ShardColumns(StoredDefinition lake, Map<String, Map<String, String>> byShard) {
  /** The next columns, and the new name of each one that stays. */
  public record Step(ShardColumns next, Map<String, String> kept) {}

  /** Those of a pipeline's first shard, or of another pipeline's whose key it has. */
  public static ShardColumns begin(TableDefinition shard, List<ShardColumns> others) {
    for (ShardColumns other : others) {
      if (other.admits(shard)) {
        return new ShardColumns(other.lake, Map.of());
      }
    }
    return new ShardColumns(
        define(
            Shard.lakeTableOf(shard.name()),
            typesOf(shard.rowType()),
            shard.primaryKey().isEmpty()
                ? List.of()
                : Stream.concat(shard.primaryKey().stream(), Stream.of(Shard.SOURCE)).toList(),
            Stream.concat(Stream.of(Shard.SOURCE), shard.partitionKeys().stream()).toList(),
            shard.options()),
        Map.of(
            Shard.sourceOf(shard.name()).toString(),
            shard.rowType().getFieldNames().stream()
                .collect(toMap(column -> column, column -> column))));
  }

  /** Whether a shard's rows can be told apart and placed as the others' are. */
  public boolean admits(TableDefinition shard) {
    Map<String, String> fixed = fixedFor(shard);
    Map<String, LogicalType> own = typesOf(shard.rowType());
    Map<String, LogicalType> types = typesOf((RowType) lake.rowType());
    return shard.primaryKey().stream().map(fixed::get).toList().equals(without(lake.primaryKey()))
        && shard.partitionKeys().stream()
            .map(fixed::get)
            .toList()
            .equals(without(lake.partitionKeys()))
        && fixed.entrySet().stream()
            .allMatch(
                pair ->
                    ColumnTypes.sameFamily(
                        requireNonNull(own.get(pair.getKey())),
                        requireNonNull(types.get(pair.getValue()))))
        && Stream.of(TableOptions.ORDERING_FIELD.key(), TableOptions.PARTITION_UNIT.key())
            .allMatch(key -> Objects.equals(lake.options().get(key), shard.options().get(key)));
  }

  public Map<String, String> of(TableName source) {
    return byShard.getOrDefault(source.toString(), Map.of());
  }

  /**
   * With the columns of a shard that it {@link #admits}.
   *
   * @param kept the new name of each of the shard's columns whose values stay
   * @param others the same table as other pipelines have it
   */
  public ShardColumns with(
      TableDefinition shard, Map<String, String> kept, List<ShardColumns> others) {
    TableName source = Shard.sourceOf(shard.name());
    List<ShardColumns> all = Stream.concat(Stream.of(this), others.stream()).toList();
    Map<String, LogicalType> known = new HashMap<>();
    all.forEach(each -> typesOf((RowType) each.lake.rowType()).forEach(known::putIfAbsent));
    Map<String, String> before = of(source);
    Map<String, String> names = fixedFor(shard);
    Map<String, LogicalType> types = typesOf((RowType) lake.rowType());
    typesOf(shard.rowType())
        .forEach(
            (column, type) -> {
              if (!names.containsKey(column)) {
                Stream<String> its =
                    before.keySet().stream()
                        .filter(old -> column.equals(kept.get(old)))
                        .map(before::get);
                Stream<String> siblings =
                    all.stream()
                        .flatMap(each -> each.byShard.values().stream())
                        .flatMap(columns -> Stream.ofNullable(columns.get(column)))
                        .filter(name -> !before.containsValue(name));
                names.put(
                    column,
                    Stream.concat(its, siblings)
                        .filter(
                            name ->
                                !names.containsValue(name)
                                    && ColumnTypes.sameFamily(
                                        requireNonNull(known.get(name)), type))
                        .findFirst()
                        .orElseGet(
                            () ->
                                freeName(
                                    column,
                                    name -> known.containsKey(name) || types.containsKey(name))));
              }
              types.merge(requireNonNull(names.get(column)), type, ColumnTypes::wider);
            });
    Map<String, Map<String, String>> next = new TreeMap<>(byShard);
    next.put(source.toString(), names);
    return new ShardColumns(
        define(lake.name(), types, lake.primaryKey(), lake.partitionKeys(), lake.options()), next);
  }

  public ShardColumns without(TableName source) {
    Map<String, Map<String, String>> next = new TreeMap<>(byShard);
    next.remove(source.toString());
    return new ShardColumns(lake, next);
  }

  /** With as many buckets as a shard asks for, if that is more. */
  public ShardColumns grownFor(TableDefinition shard) {
    Map<String, String> options = new HashMap<>(lake.options());
    options.put(
        TableOptions.BUCKETS.key(),
        Integer.toString(
            Math.max(
                TableOptions.parse(options).get(TableOptions.BUCKETS),
                TableOptions.parse(shard.options()).get(TableOptions.BUCKETS))));
    return new ShardColumns(
        new StoredDefinition(
            lake.name(), lake.rowType(), lake.primaryKey(), lake.partitionKeys(), options),
        byShard);
  }

  /**
   * Drops the columns that no shard has, and gives each other the name that all its shards have for
   * it, if that is free.
   */
  public Step tidy(List<ShardColumns> others) {
    Map<String, Set<String>> meanings = new HashMap<>();
    Stream.concat(Stream.of(this), others.stream())
        .flatMap(each -> each.byShard.values().stream())
        .forEach(
            columns ->
                columns.forEach(
                    (own, name) ->
                        meanings.computeIfAbsent(name, unused -> new HashSet<>()).add(own)));
    Map<String, LogicalType> types = new LinkedHashMap<>();
    Map<String, String> kept = new HashMap<>(Map.of(Shard.SOURCE, Shard.SOURCE));
    typesOf((RowType) lake.rowType())
        .forEach(
            (name, type) -> {
              Set<String> own = meanings.getOrDefault(name, Set.of());
              if (!own.isEmpty() || byShard.isEmpty()) {
                String wanted = own.size() == 1 ? own.iterator().next() : name;
                String next =
                    meanings.containsKey(wanted) || types.containsKey(wanted) ? name : wanted;
                kept.put(name, next);
                types.put(next, type);
              }
            });
    Map<String, Map<String, String>> renamed = new TreeMap<>();
    byShard.forEach(
        (source, columns) ->
            renamed.put(
                source,
                columns.keySet().stream()
                    .collect(
                        toMap(own -> own, own -> requireNonNull(kept.get(columns.get(own)))))));
    return new Step(
        new ShardColumns(
            define(
                lake.name(),
                types,
                lake.primaryKey().stream().map(kept::get).toList(),
                lake.partitionKeys().stream().map(kept::get).toList(),
                lake.options()),
            renamed),
        kept);
  }

  /** A name, or else the first with a number after it that is not taken. */
  static String freeName(String wanted, Predicate<String> taken) {
    String name = wanted;
    for (int number = 2; taken.test(name); number++) {
      name = wanted + "_" + number;
    }
    return name;
  }

  /** The lake's names for the columns of a shard's key and partition. */
  private Map<String, String> fixedFor(TableDefinition shard) {
    Map<String, String> names = new TreeMap<>();
    pair(shard.primaryKey(), without(lake.primaryKey()), names);
    pair(shard.partitionKeys(), without(lake.partitionKeys()), names);
    return names;
  }

  private static void pair(List<String> own, List<String> shared, Map<String, String> names) {
    for (int i = 0; i < Math.min(own.size(), shared.size()); i++) {
      names.putIfAbsent(own.get(i), shared.get(i));
    }
  }

  private static List<String> without(List<String> columns) {
    return columns.stream().filter(column -> !column.equals(Shard.SOURCE)).toList();
  }

  /** Of all columns but {@link Shard#SOURCE}, in their order. */
  private static Map<String, LogicalType> typesOf(RowType columns) {
    Map<String, LogicalType> types = new LinkedHashMap<>();
    columns.getFields().forEach(field -> types.put(field.getName(), field.getType().copy(true)));
    types.remove(Shard.SOURCE);
    return types;
  }

  private static StoredDefinition define(
      TableName name,
      Map<String, LogicalType> types,
      List<String> key,
      List<String> partition,
      Map<String, String> options) {
    List<RowType.RowField> fields = new ArrayList<>();
    types.forEach((column, type) -> fields.add(new RowType.RowField(column, type)));
    fields.add(new RowType.RowField(Shard.SOURCE, VarCharType.STRING_TYPE));
    return new StoredDefinition(name, new RowType(false, fields), key, partition, options);
  }
}
