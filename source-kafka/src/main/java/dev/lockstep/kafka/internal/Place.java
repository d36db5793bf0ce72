package dev.lockstep.kafka.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Comparator;

/**
 * Where a change is in the database's own log, as an event's {@code source} has it. Places compare
 * only within one server's history.
 *
 * @param file MySQL's file, SQL Server's two LSNs, or Oracle's redo record
 * @param offset PostgreSQL's LSN, MySQL's position, or Oracle's SCN
 * @param row among the changes at that offset
 */
record Place(String file, long offset, long row) implements Comparable<Place> {
  private static final Comparator<Place> ORDER =
      Comparator.<Place>comparingInt(place -> place.file.length())
          .thenComparing(Place::file)
          .thenComparingLong(Place::offset)
          .thenComparingLong(Place::row);

  @Override
  public int compareTo(Place other) {
    return ORDER.compare(this, other);
  }

  /** Their unsigned order is that of the places. */
  byte[] toBytes() {
    byte[] name = file.getBytes(UTF_8);
    return ByteBuffer.allocate(name.length + 20)
        .putInt(name.length)
        .put(name)
        .putLong(offset)
        .putLong(row)
        .array();
  }
}
