package dev.lockstep.table.internal.storage;

import java.security.SecureRandom;
import java.util.concurrent.TimeUnit;

/** Chance and time, which a simulation replaces so that one seed decides everything. */
public abstract class Host {
  private static final Host REAL =
      new Host() {
        private final SecureRandom random = new SecureRandom();

        @Override
        public long random() {
          return random.nextLong();
        }

        @Override
        public long millis() {
          return System.currentTimeMillis();
        }

        @Override
        public void sleep(long nanos) throws InterruptedException {
          TimeUnit.NANOSECONDS.sleep(nanos);
        }
      };

  private static final ThreadLocal<Host> CURRENT = ThreadLocal.withInitial(() -> REAL);

  public static Host current() {
    return CURRENT.get();
  }

  /** Makes this the host of the calling thread. */
  public final void enter() {
    CURRENT.set(this);
  }

  public abstract long random();

  /** Since 1970. It may jump, so no guarantee rests on it. */
  public abstract long millis();

  public abstract void sleep(long nanos) throws InterruptedException;
}
