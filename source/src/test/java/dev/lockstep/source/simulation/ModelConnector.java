package dev.lockstep.source.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.source.internal.connector.CatalogTable;
import dev.lockstep.source.internal.connector.Chunk;
import dev.lockstep.source.internal.connector.Connector;
import dev.lockstep.source.internal.connector.LogEvent;
import dev.lockstep.source.internal.connector.LogReader;
import dev.lockstep.source.internal.connector.Region;
import dev.lockstep.source.internal.connector.Scope;
import dev.lockstep.source.internal.connector.Selection;
import dev.lockstep.source.internal.connector.Session;
import dev.lockstep.source.internal.connector.SourceTable;
import dev.lockstep.source.internal.connector.Store;
import dev.lockstep.source.internal.connector.Subscription;
import dev.lockstep.source.internal.connector.Subscriptions;
import dev.lockstep.source.internal.connector.TableCopier;
import dev.lockstep.source.internal.connector.TextValues;
import dev.lockstep.table.Filter;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.storage.Host;
import dev.lockstep.table.testing.PlainRows;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;

/** The model database behind the connector interface. It is its own session. */
final class ModelConnector implements Connector, Session, TableCopier {
  private final ModelDatabase database;
  private final Selection selection;

  ModelConnector(ModelDatabase database, Selection selection) {
    this.database = database;
    this.selection = selection;
  }

  @Override
  public String address() {
    return "the model";
  }

  @Override
  public Session connect() {
    return this;
  }

  @Override
  public TableCopier copier() {
    return this;
  }

  @Override
  public LogReader follow(
      String position, String witness, Subscriptions subscriptions, Store store) {
    return new Log(Integer.parseInt(position), subscriptions);
  }

  @Override
  public boolean hasReached(String position, String wanted) {
    return Integer.parseInt(position) >= Integer.parseInt(wanted);
  }

  @Override
  public boolean isUnchanged(SourceTable then, SourceTable now) {
    return then.equals(now);
  }

  @Override
  public TextValues.Parser parser(SourceTable.Column column, LogicalType type) {
    TextValues.Parser plain = TextValues.parser(type);
    return cell -> {
      if (new String(cell, UTF_8).equals(ModelDatabase.UNPARSABLE)) {
        throw new LockstepException("A value cannot be read.");
      }
      return plain.parse(cell);
    };
  }

  @Override
  public List<CatalogTable> tables(Predicate<TableName> chosen) {
    return database.now().values().stream()
        .map(table -> new CatalogTable(table.description(), List.of(), List.of()))
        .filter(table -> selection.selects(table.name()) && chosen.test(table.name()))
        .toList();
  }

  @Override
  public List<String> examples() {
    throw new UnsupportedOperationException();
  }

  @Override
  public List<String> check(List<CatalogTable> tables) {
    throw new UnsupportedOperationException();
  }

  @Override
  public void requireLogFrom(String position) {
    assertThat(hasReached(mark(), position)).isTrue();
  }

  @Override
  public List<String> retire() {
    throw new UnsupportedOperationException();
  }

  @Override
  public List<String> changes(List<CatalogTable> tables) {
    throw new UnsupportedOperationException();
  }

  @Override
  public PlainRows readPlainly(SourceTable table, RowType rows) {
    throw new UnsupportedOperationException();
  }

  @Override
  public Region region(SourceTable table, List<Scope> scopes) {
    List<String> ids =
        scopes.stream().flatMap(scope -> scope.levels().get(0).bounds().stream()).toList();
    return new Region() {
      @Override
      public List<String> columns() {
        return List.of("id");
      }

      @Override
      public List<Filter> filters() {
        return List.of();
      }

      @Override
      public BitSet test(List<List<String>> rows) {
        BitSet inside = new BitSet();
        IntStream.range(0, rows.size())
            .filter(i -> ids.contains(rows.get(i).get(0)))
            .forEach(inside::set);
        return inside;
      }

      @Override
      public Rows read(int[] positions) {
        return new ArrayDeque<>(
                rowsIn(table, Chunk.WHOLE)
                    .filter(row -> ids.contains(row.get(0)))
                    .map(row -> current(table).cells(table, row))
                    .toList())
            ::poll;
      }
    };
  }

  @Override
  public Map<TableName, String> obstacles(List<CatalogTable> tables) {
    return tables.stream()
        .map(CatalogTable::name)
        .filter(database.forbidden::contains)
        .collect(toMap(name -> name, name -> "It may not be read."));
  }

  /** Large enough to be cut into ranges, once it has a few rows. */
  @Override
  public Map<TableName, Size> sizes(List<SourceTable> tables) {
    return tables.stream()
        .map(SourceTable::name)
        .filter(database.now()::containsKey)
        .collect(
            toMap(
                name -> name,
                name ->
                    new Size(
                        database.now().get(name).rows().size(),
                        20L * database.now().get(name).rows().size())));
  }

  @Override
  public Start prepare(Set<TableName> names, boolean first) {
    List<CatalogTable> tables = tables(names::contains);
    return new Start(tables, obstacles(tables), mark());
  }

  @Override
  public String mark() {
    return Integer.toString(database.head());
  }

  @Override
  public void awaitVisible(String position) {
    assertThat(hasReached(mark(), position)).isTrue();
  }

  @Override
  public Chunk nextChunk(SourceTable table, List<String> after, int rows) {
    return new Chunk(
        after,
        rowsIn(table, new Chunk(after, List.of()))
            .skip(rows - 1L)
            .limit(1)
            .map(row -> row.get(0))
            .toList());
  }

  @Override
  public String freeze(SourceTable table) {
    return mark();
  }

  @Override
  public Rows read(SourceTable table, int[] positions, Chunk range) {
    return new ArrayDeque<>(
            rowsIn(table, range).map(row -> current(table).cells(table, row)).toList())
        ::poll;
  }

  @Override
  public byte[][] find(SourceTable table, int[] positions, byte[][] row) {
    return rowsIn(table, Chunk.WHOLE)
        .filter(found -> found.get(0).equals(new String(row[0], UTF_8)))
        .map(found -> current(table).cells(table, found))
        .findFirst()
        .orElse(null);
  }

  @Override
  public void close() {}

  private ModelTable current(SourceTable table) {
    return Optional.ofNullable(database.now().get(table.name()))
        .orElseThrow(() -> new LockstepException("There is no such table."));
  }

  private Stream<Map<Integer, String>> rowsIn(SourceTable table, Chunk range) {
    return current(table).rows().stream()
        .sorted(Comparator.comparingInt(ModelTable::key))
        .filter(
            row ->
                range.after().stream()
                    .allMatch(after -> ModelTable.key(row) > Integer.parseInt(after)))
        .filter(
            row ->
                range.through().stream()
                    .allMatch(through -> ModelTable.key(row) <= Integer.parseInt(through)));
  }

  private final class Log implements LogReader {
    private final Subscriptions subscriptions;
    private int position;

    Log(int position, Subscriptions subscriptions) {
      this.position = position;
      this.subscriptions = subscriptions;
      tables(name -> true).forEach(table -> subscriptions.found(table.name()));
    }

    @Override
    public boolean poll() {
      if (position == database.head()) {
        return false;
      }
      int current = ++position;
      subscriptions.begin(
          new LogEvent.Begin(
              other -> current <= Integer.parseInt(other),
              database.timeOf(current),
              () -> Integer.toString(current)));
      for (ModelDatabase.Entry entry : database.transaction(current)) {
        Subscription subscription = subscriptions.find(entry.table());
        if (subscription != null && subscription.takes()) {
          entry.report().accept(subscription);
        }
        if (selection.selects(entry.table()) && database.at(current).containsKey(entry.table())) {
          subscriptions.found(entry.table());
        }
      }
      return true;
    }

    @Override
    public String position() {
      return Integer.toString(position);
    }

    @Override
    public String witness() {
      return position();
    }

    @Override
    public long time() {
      return position == database.head()
          ? Host.current().millis()
          : database.timeOf(position + 1) / 1000;
    }

    @Override
    public void confirm(String confirmed) {
      throw new UnsupportedOperationException();
    }

    @Override
    public OptionalLong retainedBytes() {
      return OptionalLong.empty();
    }

    @Override
    public void close() {}
  }
}
