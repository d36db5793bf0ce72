package dev.lockstep.source.simulation;

import dev.lockstep.source.internal.connector.ForeignKey;
import dev.lockstep.table.TableName;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/**
 * The foreign keys of a model database. Each leads from a table's column {@code v} to the {@code
 * id} of any table.
 */
final class ModelKeys {
  private static final List<ForeignKey.Action> ACTIONS =
      List.of(
          ForeignKey.Action.NONE,
          ForeignKey.Action.CASCADE,
          ForeignKey.Action.CASCADE,
          ForeignKey.Action.SET_NULL);

  final List<ForeignKey> all = new ArrayList<>();

  ModelKeys(Random random, boolean any) {
    for (TableName child : ModelDatabase.NAMES) {
      if (any && random.nextInt(4) > 0) {
        all.add(
            new ForeignKey(
                "of " + child,
                child,
                List.of("v"),
                List.of(""),
                ModelDatabase.NAMES.get(random.nextInt(ModelDatabase.NAMES.size())),
                List.of("id"),
                List.of(0),
                ACTIONS.get(random.nextInt(1, ACTIONS.size())),
                ACTIONS.get(random.nextInt(ACTIONS.size()))));
      }
    }
  }

  /** Those through which a table can change. */
  List<ForeignKey> into(TableName table) {
    List<ForeignKey> found = new ArrayList<>();
    for (ForeignKey key = of(table); key != null && !found.contains(key); key = of(key.parent())) {
      found.add(key);
    }
    return found;
  }

  /** Runs the actions for a parent's row that has got another id, or has gone if that is null. */
  void act(Map<TableName, ModelTable> tables, TableName parent, String id, String next) {
    for (ForeignKey key : all) {
      ForeignKey.Action action = key.on(next == null);
      while (key.parent().equals(parent)
          && action != ForeignKey.Action.NONE
          && tables.containsKey(key.child())) {
        List<Map<Integer, String>> rows = new ArrayList<>(tables.get(key.child()).rows());
        Map<Integer, String> row =
            rows.stream().filter(each -> id.equals(each.get(1))).findFirst().orElse(null);
        if (row == null) {
          break;
        }
        rows.remove(row);
        boolean deletes = next == null && action == ForeignKey.Action.CASCADE;
        if (!deletes) {
          rows.add(new HashMap<>(row));
          rows.get(rows.size() - 1).put(1, action == ForeignKey.Action.CASCADE ? next : null);
        }
        tables.put(key.child(), tables.get(key.child()).withRows(rows));
        if (deletes) {
          act(tables, key.child(), row.get(0), null);
        }
      }
    }
  }

  private ForeignKey of(TableName child) {
    return all.stream().filter(key -> key.child().equals(child)).findFirst().orElse(null);
  }
}
