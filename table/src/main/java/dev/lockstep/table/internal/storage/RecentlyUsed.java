package dev.lockstep.table.internal.storage;

import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** A cache that drops what was used longest ago once it weighs too much. Thread-safe. */
public final class RecentlyUsed<K, V> {
  private final Map<K, V> entries = new LinkedHashMap<>(16, 0.75f, true);
  private final ToLongFunction<V> weigher;
  private long room;

  public RecentlyUsed(long mostWeight, ToLongFunction<V> weigher) {
    this.room = mostWeight;
    this.weigher = weigher;
  }

  public synchronized @Nullable V get(K key) {
    return entries.get(key);
  }

  public synchronized void put(K key, V value) {
    V old = entries.put(key, value);
    room += (old == null ? 0 : weigher.applyAsLong(old)) - weigher.applyAsLong(value);
    for (Iterator<V> oldest = entries.values().iterator(); room < 0; oldest.remove()) {
      room += weigher.applyAsLong(oldest.next());
    }
  }
}
