package dev.lockstep.sql.internal.query;

import com.google.common.collect.Lists;
import dev.lockstep.sql.internal.value.SqlError;
import dev.lockstep.sql.internal.value.Values;
import dev.lockstep.table.internal.storage.Host;
import java.time.Instant;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What one run of a statement needs and keeps. A failure of storage is an UncheckedIOException. */
public final class Execution implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Execution.class);
  private static final int ROWS_BETWEEN_CHECKS = 1024;
  private static final int SMALLEST_RESERVATION = 1 << 18;

  /**
   * What a session gives each of its statements.
   *
   * @param check throws if the statement is to stop
   * @param reserve takes more bytes out of the memory that sessions share, or throws
   */
  public record Setting(ZoneId zone, long memoryLimit, Runnable check, LongConsumer reserve) {
    public Setting(ZoneId zone, long memoryLimit, Runnable check) {
      this(zone, memoryLimit, check, bytes -> {});
    }
  }

  final Reads reads;
  final Instant now = Instant.ofEpochMilli(Host.current().millis());

  /** What operators keep or hand to each other, by any object that they share. */
  final Map<Object, Object> shared = new HashMap<>();

  private final Setting setting;
  private final List<AutoCloseable> resources = new ArrayList<>();
  private List<@Nullable Object> parameters = List.of();
  private long held;
  private long kept;
  private long reserved;
  private int rows;

  public Execution(Reads reads, Setting setting) {
    this.reads = reads;
    this.setting = setting;
  }

  /** Starts over with some values for the statement's question marks. */
  public Execution with(List<@Nullable Object> values) {
    parameters = values;
    shared.clear();
    held = 0;
    kept = 0;
    return this;
  }

  public @Nullable Object parameter(int index) {
    return parameters.get(index);
  }

  public ZoneId zone() {
    return setting.zone;
  }

  /** Called for each row of work. */
  public void tick() {
    if (++rows % ROWS_BETWEEN_CHECKS == 0) {
      setting.check.run();
    }
  }

  /** Counts something against the memory limit, until the enclosing {@link #briefly} ends. */
  public long hold(@Nullable Object value) {
    long bytes = Values.bytes(value);
    requireRoom(bytes);
    held += bytes;
    return bytes;
  }

  /** For something that is about to be made, and is not kept. */
  void requireRoom(long bytes) {
    if (held + kept + bytes > setting.memoryLimit) {
      throw new SqlError(
          SqlError.OUT_OF_MEMORY,
          "The statement needs more than its %d MB of memory. Narrow it with WHERE or LIMIT, or raise 'sql.memory-limit'."
              .formatted(setting.memoryLimit >> 20));
    }
    long lacking = held + kept + bytes - reserved;
    if (lacking >= SMALLEST_RESERVATION) {
      setting.reserve.accept(lacking);
      reserved += lacking;
    }
  }

  void release(long bytes) {
    held -= bytes;
  }

  /** Whether there is room for about as much again. */
  boolean hasRoomFor(long bytes) {
    return held + kept + 4 * bytes < setting.memoryLimit;
  }

  /** Does some work whose memory is free again afterwards. */
  <T extends @Nullable Object> T briefly(Supplier<T> work) {
    long before = held;
    T result = work.get();
    held = before;
    return result;
  }

  /** Does some work once, and keeps its result for the rest of the statement. */
  @SuppressWarnings("unchecked") // An owner always asks for the same type.
  <T> T once(Object owner, Supplier<T> work) {
    Object result = shared.get(owner);
    if (result == null) {
      long before = held;
      result = work.get();
      kept += held - before;
      held = before;
      shared.put(owner, result);
    }
    return (T) result;
  }

  public <T extends AutoCloseable> T closeAtEnd(T resource) {
    resources.add(resource);
    return resource;
  }

  @Override
  public void close() {
    for (AutoCloseable resource : Lists.reverse(resources)) {
      try {
        resource.close();
      } catch (Exception e) {
        LOG.warn("A statement could not close what it had opened.", e);
      }
    }
    resources.clear();
  }
}
