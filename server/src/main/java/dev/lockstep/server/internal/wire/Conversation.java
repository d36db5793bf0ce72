package dev.lockstep.server.internal.wire;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import dev.lockstep.server.internal.dialect.Assembler;
import dev.lockstep.server.internal.dialect.ClientSession;
import dev.lockstep.server.internal.dialect.Order;
import dev.lockstep.server.internal.dialect.Reply;
import dev.lockstep.sql.internal.text.Script;
import dev.lockstep.sql.internal.text.Token;
import dev.lockstep.sql.internal.value.SqlError;
import dev.lockstep.sql.internal.value.Values;
import java.io.IOException;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Answers the simple and extended queries of one client, until it hangs up. */
final class Conversation implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Conversation.class);
  private static final int MOST_PREPARED = 10_000;
  private static final int MOST_PORTALS = 100;

  /** About how much heap a byte of SQL takes while it is parsed and planned. */
  private static final int HEAP_FOR_A_BYTE = 64;

  private final Link link;
  private final Replies replies;
  private final ClientSession session;
  private final Assembler assembler;
  private final Peer peer;
  private final Map<String, Prepared> prepared = new HashMap<>();
  private final Map<String, Portal> portals = new HashMap<>();
  private Map<String, String> reported = Map.of();

  /** The SQL that is being worked on. */
  private String text = "";

  Conversation(Peer peer, Replies replies, ClientSession session) {
    this.peer = peer;
    this.replies = replies;
    this.session = session;
    link = replies.link();
    assembler = new Assembler(link.largestMessage());
  }

  /** After an error in an extended query, the messages up to its Sync are passed by. */
  void run() throws IOException {
    ready();
    boolean skipping = false;
    for (Message message = link.take(); message.type() != 'X'; message = link.take()) {
      boolean isLast = message.type() == 'S' || (message.type() == 'Q' && !skipping);
      try {
        text = "";
        if (skipping && message.type() != 'S') {
          skip(message);
        } else {
          answer(message);
          skipping = false;
        }
      } catch (IOException | RuntimeException | StackOverflowError e) {
        fail(e instanceof StackOverflowError ? SqlError.nestedTooDeeply() : e);
        skipping = !isLast;
      }
      if (isLast) {
        ready();
      }
    }
  }

  @Override
  public void close() {
    portals.values().forEach(Portal::close);
    portals.clear();
  }

  private void answer(Message message) throws IOException {
    switch (message.type()) {
      case 'Q' -> query(message);
      case 'P' -> parse(message);
      case 'B' -> bind(message);
      case 'D' -> describe(message);
      case 'E' -> execute(message);
      case 'C' -> release(message);
      case 'H' -> link.flush();
      case 'S' -> sync();
      default ->
          throw new Hangup(
              Message.VIOLATION,
              "A message has the type %d, which this server does not take."
                  .formatted((int) message.type()));
    }
  }

  /** The END of a block that has failed may be among the messages that are passed by. */
  private void skip(Message message) {
    if (message.type() == 'P' || message.type() == 'B') {
      String unusedName = message.string();
      String textOrStatement = message.string();
      assembler.fail(
          message.type() == 'P'
              ? textOrStatement
              : Optional.ofNullable(prepared.get(textOrStatement))
                  .map(statement -> statement.text)
                  .orElse(""));
    }
  }

  /**
   * All of its statements are parsed before any runs, so that a syntax error leaves none done.
   * Savepoints at its start are the exception: psqlODBC moves its savepoint in this way, and after
   * an error would else roll back the statement before this one too.
   */
  private void query(Message message) throws IOException {
    peer.reserve((long) HEAP_FOR_A_BYTE * message.body().capacity());
    text = message.string();
    Script script = new Script(new StringReader(text));
    List<Order> orders = new ArrayList<>();
    boolean answered = false;
    for (List<Token> piece = script.nextPiece(); !piece.isEmpty(); piece = script.nextPiece()) {
      Order order = assembler.take(List.of(piece), List.of());
      if (orders.isEmpty()
          && piece.get(0).is("SAVEPOINT", "RELEASE")
          && !(order instanceof Order.Queued)) {
        answerSimply(order, true);
        answered = true;
      } else if (!(order instanceof Order.Queued)) {
        orders.add(order);
      }
    }
    if (assembler.isWaiting() && !session.settings().isPsql()) {
      throw Assembler.unended();
    }
    if (orders.isEmpty() && !answered) {
      replies.signal(Replies.Signal.EMPTY_QUERY);
    }
    for (int at = 0; at < orders.size(); at++) {
      answerSimply(orders.get(at), at + 1 < orders.size());
    }
  }

  private void answerSimply(Order order, boolean moreFollow) throws IOException {
    try (Portal portal = new Portal(new Prepared("", List.of()), List.of(), List.of())) {
      portal.start(run(order, moreFollow));
      portal.columns().ifPresent(replies::describe);
      portal.fetch(0, replies, session.zone(), moreFollow ? () -> {} : session::sync);
    }
  }

  private void parse(Message message) {
    peer.reserve((long) HEAP_FOR_A_BYTE * message.body().capacity());
    String name = message.string();
    text = message.string();
    if (!name.isEmpty() && prepared.containsKey(name)) {
      throw new SqlError("42P05", "The prepared statement '%s' exists already.".formatted(name));
    }
    prepared.remove(name);
    Prepared statement = new Prepared(text, message.list(message::integer));
    long kept =
        prepared.entrySet().stream()
            .mapToLong(each -> each.getKey().length() + each.getValue().bytes())
            .sum();
    if (!name.isEmpty() && (prepared.size() >= MOST_PREPARED || kept > link.largestMessage())) {
      throw new SqlError(
          SqlError.LIMIT, "The connection has too many prepared statements. DEALLOCATE some.");
    }
    prepared.put(name, statement);
    replies.signal(Replies.Signal.PARSED);
  }

  private void bind(Message message) {
    String name = message.string();
    Prepared statement = statement(message.string());
    text = statement.text;
    List<Boolean> binary = message.formats();
    List<@Nullable Object> parameters =
        statement.read(message.list(message::value), binary, session.zone());
    Optional.ofNullable(portals.remove(name)).ifPresent(Portal::close);
    if (portals.size() >= MOST_PORTALS) {
      throw new SqlError(
          SqlError.LIMIT,
          "A connection may have %d open portals. Close some.".formatted(MOST_PORTALS));
    }
    releaseIdleMemory();
    peer.reserve(HEAP_FOR_A_BYTE * (long) text.length() + Values.bytes(parameters) + name.length());
    portals.put(name, new Portal(statement, parameters, message.formats()));
    replies.signal(Replies.Signal.BOUND);
  }

  private void describe(Message message) throws IOException {
    boolean ofPortal = message.namesPortal();
    String name = message.string();
    Portal portal =
        ofPortal
            ? portal(name)
            : new Portal(statement(name), statement(name).samples(session.zone()), List.of());
    // A statement that is run next is planned once, and a block is described by the query that it
    // really ends with.
    if (ofPortal && link.peek().type() == 'E' && link.peek().string().equals(name)) {
      Message execute = link.take();
      start(portal);
      tell(portal, portal.hasRun() ? portal.columns() : Optional.empty());
      execute(execute);
      return;
    }
    Optional<Replies.Columns> columns = portal.hasRun() ? portal.columns() : planned(portal);
    if (!ofPortal) {
      replies.parameters(portal.statement.parameterOids());
    }
    tell(portal, columns);
  }

  private Optional<Replies.Columns> planned(Portal portal) throws IOException {
    text = portal.statement.text;
    List<List<Token>> pieces = Assembler.cut(text);
    if (pieces.isEmpty() || assembler.isWaiting()) {
      return Optional.empty();
    }
    return session
        .describe(new Assembler(link.largestMessage()).take(pieces, portal.parameters))
        .map(plan -> portal.columns(plan.names(), plan.types()));
  }

  private void tell(Portal portal, Optional<Replies.Columns> columns) {
    portal.statement.described = columns.map(Replies.Columns::oids).orElse(List.of());
    columns.ifPresentOrElse(replies::describe, () -> replies.signal(Replies.Signal.NO_DATA));
  }

  private void execute(Message message) throws IOException {
    Portal portal = portal(message.string());
    int most = message.integer();
    start(portal);
    if (!portal.hasRun()) {
      replies.signal(Replies.Signal.EMPTY_QUERY);
      return;
    }
    portal.requireAsDescribed();
    portal.fetch(most, replies, session.zone(), () -> {});
  }

  /** An empty statement never runs. */
  private void start(Portal portal) throws IOException {
    text = portal.statement.text;
    List<List<Token>> pieces = portal.hasRun() ? List.of() : Assembler.cut(text);
    if (!pieces.isEmpty()) {
      Order order = assembler.take(pieces, portal.parameters);
      portal.start(run(order, link.peek().type() != 'S'));
    }
  }

  private Reply run(Order order, boolean moreFollow) throws IOException {
    peer.startStatement();
    Reply reply = session.execute(order, moreFollow);
    if (order instanceof Order.Deallocate free) {
      prepared.keySet().removeIf(name -> free.name() == null || name.equals(free.name()));
    }
    return reply;
  }

  private void release(Message message) {
    boolean ofPortal = message.namesPortal();
    String name = message.string();
    if (ofPortal) {
      Optional.ofNullable(portals.remove(name)).ifPresent(Portal::close);
    } else {
      prepared.remove(name);
    }
    replies.signal(Replies.Signal.CLOSED);
  }

  private void sync() throws IOException {
    if (assembler.isWaiting()) {
      throw Assembler.unended();
    }
    session.sync();
  }

  private void fail(Throwable failure) throws IOException {
    if (failure instanceof Hangup hangup) {
      throw hangup;
    }
    Throwable cause =
        failure instanceof UncheckedIOException wrapped
            ? requireNonNull(wrapped.getCause())
            : failure;
    Optional<String> state = SqlError.stateOf(cause);
    if (state.isEmpty()) {
      LOG.error("A statement has failed.", failure);
    }
    replies.error(
        new SqlError(
            state.orElse("XX000"),
            state.isEmpty()
                ? "The statement has failed. The server's log says why."
                : String.valueOf(cause.getMessage())));
    assembler.fail(text);
    close();
    session.fail();
  }

  /** Portals end with their transaction. */
  private void ready() {
    if (session.status() == 'I') {
      close();
    }
    portals.values().removeIf(Portal::isExhausted);
    releaseIdleMemory();
    Map<String, String> settings = session.settings().reported();
    Maps.filterEntries(
            settings, setting -> !setting.getValue().equals(reported.get(setting.getKey())))
        .forEach(replies::setting);
    reported = settings;
    replies.ready(assembler.isWaiting() ? 'T' : session.status());
  }

  private void releaseIdleMemory() {
    if (portals.isEmpty() && !assembler.isWaiting()) {
      peer.releaseMemory();
    }
  }

  private Prepared statement(String name) {
    return Optional.ofNullable(prepared.get(name))
        .orElseThrow(
            () -> new SqlError("26000", "There is no prepared statement '%s'.".formatted(name)));
  }

  private Portal portal(String name) {
    return Optional.ofNullable(portals.get(name))
        .orElseThrow(() -> new SqlError("34000", "There is no portal '%s'.".formatted(name)));
  }
}
