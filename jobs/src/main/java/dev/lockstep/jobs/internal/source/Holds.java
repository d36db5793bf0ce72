package dev.lockstep.jobs.internal.source;

import dev.lockstep.committer.internal.publish.Binding;
import dev.lockstep.committer.internal.timeline.Operation;
import dev.lockstep.jobs.internal.database.Recipe;
import dev.lockstep.jobs.internal.database.SourceTable;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.schema.Schema;
import dev.lockstep.table.internal.schema.TableLayout;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeSet;

/** Begins and gives up the loads of single tables, in the lake. */
final class Holds {
  private final Feed.Host host;
  private final boolean replacesAll;
  private final SortedSet<TableName> written;

  Holds(Feed.Host host, boolean replacesAll, List<TableName> written) {
    this.host = host;
    this.replacesAll = replacesAll;
    this.written = new TreeSet<>(written);
  }

  List<TableName> written() {
    return List.copyOf(written);
  }

  /**
   * Binds a table's lake tables, and puts them on hold. Without {@code whole} no rows are copied.
   */
  void begin(Feed feed, SourceTable table, long bytes, String start, boolean whole)
      throws IOException {
    Recipe recipe = host.settings().selection().recipeFor(feed.name);
    List<Binding> former = feed.lakes();
    feed.control(
        lake ->
            recipe.targets().contains(lake.name())
                ? List.of()
                : List.of(Operation.Abandon.own(lake.id())));
    List<Binding> lakes = new ArrayList<>();
    for (TableName target : recipe.targets()) {
      lakes.add(bind(recipe.define(table, target), former, recipe.bucketsFor(bytes)));
    }
    boolean freezes = whole && recipe.keyOf(table).isEmpty();
    feed.beginLoad(new Feed.Copy(table, recipe, lakes, whole), freezes ? null : start);
    // A first load joins what others have written, and what a lenient pipeline has kept.
    boolean keepsOwn = former.isEmpty() && !host.settings().schemaChanges().followsAll();
    feed.control(
        lake -> hold(lake, freezes || replacesAll || (written.contains(lake.name()) && !keepsOwn)));
    written.addAll(recipe.targets());
  }

  /** Discards the rows of a copy that was cut short. */
  void startOver(Feed feed) {
    feed.control(lake -> hold(lake, true));
  }

  /** For a table that has gone from the source, or only from the pipeline. */
  void giveUp(Feed feed) {
    boolean drops =
        host.settings().selection().selects(feed.name)
            && host.settings().schemaChanges().followsAll();
    feed.control(
        lake ->
            drops
                ? List.of(
                    Operation.Abandon.own(lake.id()),
                    new Operation.Drop(lake.id(), /* freesName= */ false))
                : List.of(Operation.Abandon.own(lake.id())));
    host.forget(feed);
  }

  /** Takes on a bucket count that has grown. Only for a time when all earlier rows have landed. */
  void adoptBuckets(Feed feed, long bytes) throws IOException {
    Feed.Copy copy = feed.copy();
    int wanted = host.settings().selection().recipeFor(feed.name).bucketsFor(bytes);
    List<Binding> lakes = new ArrayList<>();
    for (Binding lake : copy.lakes()) {
      TableLayout stored = host.reservations().adopt(lake.layout());
      lakes.add(
          lake.withSchema(
              stored.withBuckets(Math.max(wanted, stored.schema().buckets())).schema()));
    }
    feed.become(new Feed.Copy(copy.table(), copy.recipe(), lakes, copy.whole()));
  }

  private Binding bind(TableDefinition definition, List<Binding> former, int buckets)
      throws IOException {
    Optional<Binding> known =
        former.stream().filter(lake -> lake.layout().name().equals(definition.name())).findFirst();
    Binding bound =
        known.isPresent()
            ? known.get().next(host.reservations(), definition, Map.of())
            : Binding.of(host.reservations().reserve(definition));
    Schema schema = bound.layout().withBuckets(buckets).schema();
    return bound.withSchema(
        schema.withFields(schema.fields().stream().map(field -> field.withInitial(null)).toList()));
  }

  private static List<Operation> hold(TableLayout lake, boolean replaces) {
    return List.of(
        new Operation.Hold(lake.id(), replaces), new Operation.Define(lake.id(), lake.schema()));
  }
}
