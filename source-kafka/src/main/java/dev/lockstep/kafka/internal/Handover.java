package dev.lockstep.kafka.internal;

import dev.lockstep.source.internal.connector.Session;
import dev.lockstep.source.internal.connector.Subscriptions;
import dev.lockstep.table.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Carries a {@link Sequencer}'s output from its thread to the pipeline's, in pieces. */
final class Handover implements Outlet {
  /** Or more where the position is long, since each poll prints it. */
  private static final int STEPS_IN_A_POLL = 1024;

  private static final int MOST_BYTES_IN_A_PIECE = 4 << 20;

  /**
   * Some of a poll.
   *
   * @param position null if a transaction goes on in the next piece
   */
  record Piece(List<Runnable> steps, @Nullable String position, long millis) {}

  private final Subscriptions subscriptions;
  private final Delivery delivery;
  private final Consumer<Piece> pieces;
  private List<Runnable> steps = new ArrayList<>();
  private long bytes;
  private boolean broken;
  private String position = "";
  private long millis;

  /** The subscriptions are touched only by the pieces' steps. */
  Handover(Subscriptions subscriptions, Consumer<Piece> pieces) {
    this.subscriptions = subscriptions;
    this.pieces = pieces;
    delivery = new Delivery(subscriptions);
  }

  @Override
  public void begin(@Nullable String transaction, long micros) {
    steps.add(() -> delivery.begin(transaction, micros));
  }

  @Override
  public void change(Event.Change change) {
    add(change, () -> delivery.change(change));
  }

  @Override
  public void move(Event.Change change, byte[] @Nullable [] origin) {
    add(change, () -> delivery.move(change, origin));
  }

  @Override
  public void describe(Layout layout, boolean whole, Session.Size size) {
    steps.add(() -> delivery.describe(layout, whole, size));
  }

  @Override
  public void lapse(TableName table, String cause) {
    steps.add(() -> subscriptions.lapse(table, cause));
  }

  @Override
  public void needLake() {
    steps.add(subscriptions::needLake);
  }

  @Override
  public boolean isFull() {
    return broken || steps.size() >= Math.max(STEPS_IN_A_POLL, 2 * position.length());
  }

  @Override
  public void pause(String next, long time) {
    if (broken || !steps.isEmpty() || !next.equals(position) || time != millis) {
      position = next;
      millis = time;
      send(next);
    }
  }

  private void add(Event.Change change, Runnable step) {
    steps.add(step);
    bytes += change.bytes();
    if (bytes > MOST_BYTES_IN_A_PIECE) {
      send(null);
    }
  }

  private void send(@Nullable String reached) {
    pieces.accept(new Piece(steps, reached, millis));
    steps = new ArrayList<>();
    bytes = 0;
    broken = reached == null;
  }
}
