package dev.lockstep.table.internal.storage;

import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.OutputStream;

/**
 * For one thread that writes many small files. Closing such a file only starts to make it durable:
 * it is so after {@link #settle}, which every other kind of call makes first.
 */
public final class WriteBehindStorage extends ForwardingStorage {
  /** A larger file is waited for, which bounds the memory that uploads hold. */
  private static final int SMALL_FILE_BYTES = 1 << 20;

  private final Storage real;
  private final Overlap closing;

  public WriteBehindStorage(Storage real) {
    super(real);
    this.real = real;
    this.closing = new Overlap(real);
  }

  /** Returns once every file that was closed is durable. */
  public void settle() throws IOException {
    closing.await();
  }

  @Override
  protected Storage next() throws IOException {
    settle();
    return real;
  }

  @Override
  public OutputStream create(String path) throws IOException {
    return new FilterOutputStream(real.create(path)) {
      private long written;
      private boolean closed;

      @Override
      public void write(byte[] bytes, int offset, int length) throws IOException {
        out.write(bytes, offset, length);
        written += length;
      }

      @Override
      public void close() throws IOException {
        if (closed) {
          return;
        }
        closed = true;
        if (written <= SMALL_FILE_BYTES) {
          closing.start(out::close);
        } else {
          out.close();
        }
      }
    };
  }
}
