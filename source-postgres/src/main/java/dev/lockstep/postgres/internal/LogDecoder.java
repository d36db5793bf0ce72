package dev.lockstep.postgres.internal;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;

import dev.lockstep.source.internal.connector.SourceTable;
import dev.lockstep.source.internal.connector.Subscription;
import dev.lockstep.source.internal.connector.Subscriptions;
import dev.lockstep.table.LockstepException;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Passes on the messages inside a transaction of pgoutput, protocol version 1. */
final class LogDecoder {
  /** A table, and where its logged columns stand for as long as nothing about it changes. */
  private static final class Route {
    final Subscription followed;
    @Nullable SourceTable table;
    @Nullable LoggedTable logged;
    int[] positions = {};
    boolean hasEnums;

    Route(Subscription followed) {
      this.followed = followed;
    }
  }

  private final Subscriptions subscriptions;
  private final CatalogWatch watch;
  private final Map<Long, LoggedTable> logged = new HashMap<>();

  /** By oid. A table that was renamed may be followed under both names for a while. */
  private Map<Long, List<Route>> routes = Map.of();

  private long routed;

  /**
   * The tables that were described since the last change. The server describes a row's partition
   * too.
   */
  private final List<Long> described = new ArrayList<>();

  LogDecoder(Subscriptions subscriptions, CatalogWatch watch) {
    this.subscriptions = subscriptions;
    this.watch = watch;
  }

  /** Takes in the tables that are followed from this transaction on. */
  void begin() {
    if (routed != subscriptions.additions()) {
      routed = subscriptions.additions();
      routes =
          subscriptions.all().stream()
              .map(Route::new)
              .collect(
                  groupingBy(route -> SystemCatalog.fingerprint(route.followed.table()).oid()));
    }
  }

  void decode(char kind, ByteBuffer message, int transaction) throws SQLException {
    switch (kind) {
      case 'R' -> {
        long oid = oid(message);
        logged.put(oid, LoggedTable.parse(message));
        described.add(oid);
        watch.cache.described(oid);
      }
      case 'I', 'U', 'D' -> {
        long oid = oid(message);
        for (Route route : routes.getOrDefault(oid, List.of())) {
          if (isReady(route, oid, transaction)) {
            for (long part : described) {
              watch.wrote(route.followed, part);
            }
            change(kind, route, message.slice());
          }
        }
        described.clear();
      }
      case 'T' -> {
        truncate(message, transaction);
        described.clear();
      }
      case 'O', 'Y' -> {
        // An origin's name, or a type's: neither changes a row.
      }
      default ->
          throw new LockstepException(
              "PostgreSQL sent a log message of the unknown kind '%s'. Upgrade Lockstep."
                  .formatted(kind));
    }
  }

  private static long oid(ByteBuffer message) {
    return Integer.toUnsignedLong(message.getInt());
  }

  @SuppressWarnings("ReferenceEquality") // It runs for each row, and only spares work.
  private boolean isReady(Route route, long oid, int transaction) throws SQLException {
    LoggedTable shape = requireNonNull(logged.get(oid));
    if (route.followed.takes()
        && (route.logged != shape || route.table != route.followed.table())) {
      watch.match(route.followed, shape, transaction);
      route.logged = shape;
      route.table = route.followed.table();
      route.positions = LoggedTable.positionsIn(route.table);
      route.hasEnums = !watch.enumsOf(route.followed).isEmpty();
    }
    return route.followed.takes();
  }

  private void truncate(ByteBuffer message, int transaction) {
    int count = message.getInt();
    message.get(); // whether it cascaded or restarted sequences
    for (int i = 0; i < count; i++) {
      for (Route route : routes.getOrDefault(oid(message), List.of())) {
        if (route.followed.takes()) {
          watch.truncated(route.followed, transaction);
          route.followed.truncate();
        }
      }
    }
  }

  /** An old row (K: its key, O: all of it), a new one (N), or both. */
  private void change(char kind, Route route, ByteBuffer message) {
    Subscription table = route.followed;
    BitSet omitted = new BitSet();
    boolean hasOld = message.get() != 'N';
    byte[] @Nullable [] first = tuple(route, message, omitted);
    if (kind == 'I') {
      table.insert(first);
    } else if (kind == 'D') {
      table.delete(first);
    } else if (!hasOld) {
      table.update(null, first, omitted);
    } else {
      message.get();
      byte[] @Nullable [] after = tuple(route, message, omitted);
      for (int position : omitted.stream().toArray()) {
        after[position] = first[position];
        omitted.set(position, first[position] == null);
      }
      table.update(first, after, omitted);
    }
  }

  /** A large value that an update left alone (u) is not sent again. */
  private byte[] @Nullable [] tuple(Route route, ByteBuffer message, BitSet omitted) {
    byte[] @Nullable [] cells = new byte[route.followed.table().columns().size()][];
    for (int i = 0, count = message.getShort(); i < count; i++) {
      byte kind = message.get();
      if (kind == 't') {
        byte[] text = new byte[message.getInt()];
        message.get(text);
        cells[route.positions[i]] = text;
      } else if (kind == 'u') {
        omitted.set(route.positions[i]);
      }
    }
    if (route.hasEnums) {
      checkLabels(route.followed, cells);
    }
    return cells;
  }

  private void checkLabels(Subscription followed, byte[] @Nullable [] cells) {
    Map<Integer, EnumColumn> enums = watch.enumsOf(followed);
    for (int i = 0; i < cells.length; i++) {
      SourceTable.Column column = followed.table().columns().get(i);
      EnumColumn now = enums.get(column.number());
      if (now != null && cells[i] != null && now.hasRenamed(column, cells[i])) {
        followed.reload("has rows with an enum label that has been renamed");
      }
    }
  }
}
