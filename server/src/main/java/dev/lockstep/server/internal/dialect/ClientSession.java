package dev.lockstep.server.internal.dialect;

import com.google.common.collect.Iterators;
import dev.lockstep.server.internal.pgcatalog.PgFunctions;
import dev.lockstep.server.internal.pgcatalog.PgTables;
import dev.lockstep.sql.internal.Result;
import dev.lockstep.sql.internal.Session;
import dev.lockstep.sql.internal.catalog.Catalog;
import dev.lockstep.sql.internal.catalog.CatalogView;
import dev.lockstep.sql.internal.catalog.Hosting;
import dev.lockstep.sql.internal.catalog.InformationSchema;
import dev.lockstep.sql.internal.query.Execution;
import dev.lockstep.sql.internal.query.Plan;
import dev.lockstep.sql.internal.query.Reads;
import dev.lockstep.sql.internal.text.Command;
import dev.lockstep.sql.internal.value.SqlError;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.calcite.sql.SqlOperator;
import org.apache.flink.table.types.logical.VarCharType;

/** A Lockstep session that behaves as PostgreSQL's clients expect. For one thread. */
public final class ClientSession implements Closeable {
  private static final List<CatalogView> VIEWS =
      Stream.concat(InformationSchema.VIEWS.stream(), PgTables.ALL.stream()).toList();

  /** What a session needs of its connection. */
  public interface Client {
    String user();

    boolean mayWrite();

    /** Throws if the running statement is to stop. */
    void check();

    /** Takes bytes out of the memory that sessions share, or throws. */
    void reserve(long bytes);

    void warn(String message);
  }

  private final Client client;
  private final Session session;
  private final Settings settings;
  private final TransactionBlock transaction;

  public ClientSession(String warehouse, Map<String, String> options, Client client)
      throws IOException {
    this.client = client;
    session = new Session(warehouse, options, new Served());
    settings = new Settings(session, client.user());
    transaction = new TransactionBlock(session);
  }

  public Settings settings() {
    return settings;
  }

  public ZoneId zone() {
    return session.zone();
  }

  /** Of its transaction, as the protocol has it. */
  public char status() {
    return transaction.status();
  }

  /** The columns that a statement would give. */
  public Optional<Plan> describe(Order order) throws IOException {
    if (order instanceof Order.Show show) {
      return Optional.of(shown(show));
    }
    return order instanceof Order.Sql sql ? session.describe(sql.call()) : Optional.empty();
  }

  /**
   * With {@code moreFollow}, other statements have come along that must fail or commit together
   * with this one.
   */
  public Reply execute(Order order, boolean moreFollow) throws IOException {
    if (order instanceof Order.End end) {
      return Reply.of(transaction.end(end.commits()) ? "COMMIT" : "ROLLBACK");
    }
    if (!(order instanceof Order.Return back && back.rollsBack())) {
      transaction.requireSound();
    }
    if (order instanceof Order.Sql sql) {
      return run(sql, moreFollow);
    }
    if (order instanceof Order.Begin begin) {
      transaction.begin(begin);
      return Reply.of(begin.starts() ? "BEGIN" : "SET");
    }
    if (order instanceof Order.Savepoint savepoint) {
      transaction.save(savepoint.name());
      return Reply.of("SAVEPOINT");
    }
    if (order instanceof Order.Return back) {
      transaction.returnTo(back);
      return Reply.of(back.rollsBack() ? "ROLLBACK" : "RELEASE");
    }
    if (order instanceof Order.Set set) {
      Optional<Command> own = settings.change(set.name(), set.value());
      if (own.isPresent()) {
        transaction.aside(() -> session.execute(own.get())).close();
      }
      return Reply.of("SET");
    }
    if (order instanceof Order.Show show) {
      return new Reply(
          "SHOW",
          new Result(
              shown(show),
              new Execution(Reads.SNAPSHOT, new Execution.Setting(zone(), 0, () -> {}))));
    }
    return Reply.of(
        order instanceof Order.Deallocate free
            ? free.name() == null ? "DEALLOCATE ALL" : "DEALLOCATE"
            : "QUEUED");
  }

  /** Follows the last of the statements that came together. */
  public void sync() throws IOException {
    transaction.endImplicitly();
  }

  /** Follows any error. */
  public void fail() throws IOException {
    transaction.fail();
  }

  @Override
  public void close() throws IOException {
    session.close();
  }

  private Reply run(Order.Sql sql, boolean moreFollow) throws IOException {
    Command command = sql.command();
    boolean changes =
        command instanceof Command.Change
            || (command instanceof Command.Atomic block
                && block.body().stream().anyMatch(Command.Change.class::isInstance));
    if (changes || command instanceof Command.Definition) {
      requireWritable();
    }
    if (changes && moreFollow) {
      transaction.beginImplicitly();
    }
    Runnable check = timed(settings.statementTimeout());
    boolean creates = onlyCreates(command);
    Result result =
        creates || command instanceof Command.Inquiry
            ? transaction.aside(() -> session.execute(sql.call(), check))
            : session.execute(sql.call(), check);
    if (changes) {
      transaction.changed();
    }
    if (creates && session.isInTransaction()) {
      client.warn(
          "%s has taken effect at once, and ROLLBACK does not undo it.".formatted(sql.tag()));
    }
    return new Reply(
        command instanceof Command.Atomic && result.hasRows() ? "SELECT" : sql.tag(), result);
  }

  /**
   * Drivers begin transactions by themselves. DDL that can lose nothing may come first in one,
   * although it is no part of it.
   */
  private static boolean onlyCreates(Command command) {
    return command instanceof Command.CreateSchema
        || (command instanceof Command.CreateTable table && table.query().isEmpty())
        || (command instanceof Command.CreateView view && !view.replaces());
  }

  private void requireWritable() {
    if (!client.mayWrite()) {
      throw new SqlError(SqlError.FORBIDDEN, "User '%s' may only read.".formatted(client.user()));
    }
    if (transaction.isReadOnly() || settings.get(Settings.READ_ONLY).equalsIgnoreCase("on")) {
      throw new SqlError("25006", "The transaction is read-only.");
    }
  }

  private Runnable timed(Duration timeout) {
    long start = System.nanoTime();
    return () -> {
      client.check();
      if (!timeout.isZero() && Duration.ofNanos(System.nanoTime() - start).compareTo(timeout) > 0) {
        throw new SqlError(SqlError.CANCELLED, "The statement has run past its statement_timeout.");
      }
    };
  }

  private Plan shown(Order.Show show) {
    Object[] row = {settings.get(show.name())};
    return new Plan(
        List.of(show.name()),
        List.of(VarCharType.STRING_TYPE),
        run -> Iterators.singletonIterator(row));
  }

  private final class Served implements Hosting {
    @Override
    public boolean allowsExternalTables() {
      return false;
    }

    @Override
    public List<CatalogView> catalogViews() {
      return VIEWS;
    }

    @Override
    public List<SqlOperator> functions(Catalog catalog) {
      return PgFunctions.of(catalog, session.schema(), settings::get);
    }

    @Override
    public void reserve(long bytes) {
      client.reserve(bytes);
    }
  }
}
