package dev.lockstep.source.internal.index;

import dev.lockstep.source.internal.connector.Store;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.flink.util.FileUtils;
import org.apache.flink.util.IOUtils;
import org.jspecify.annotations.Nullable;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.BloomFilter;
import org.rocksdb.CompressionType;
import org.rocksdb.NativeLibraryLoader;
import org.rocksdb.Options;
import org.rocksdb.ReadOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;
import org.rocksdb.Slice;
import org.rocksdb.WriteOptions;

/** A {@link Store} in the JVM's temporary folder. It touches no disk before its first entry. */
public final class RocksStore implements Store, AutoCloseable {
  private static final long BUFFER_BYTES = 32 << 20;
  private static final int BLOOM_BITS = 10;
  private static final int ENTRIES_IN_A_SCAN = 1024;
  private static final int BYTES_IN_A_SCAN = 1 << 20;

  private interface Call<T extends @Nullable Object> {
    T on(Database open) throws RocksDBException;
  }

  private record Database(
      RocksDB rocks, WriteOptions writes, Path folder, List<AutoCloseable> parts) {}

  private final String prefix;
  private final AtomicInteger spaces = new AtomicInteger();

  /** A call on a closed database would crash the process. */
  private final ReadWriteLock closing = new ReentrantReadWriteLock();

  private volatile @Nullable Database database;
  private boolean closed;

  /** A later store of the same owner deletes what a killed process has left. */
  public RocksStore(String owner) {
    prefix = "lockstep-index-" + DigestUtils.sha256Hex(owner).substring(0, 16) + "-";
  }

  @Override
  public Space create() {
    return new Prefixed(
        ByteBuffer.allocate(Integer.BYTES).putInt(spaces.incrementAndGet()).array());
  }

  @Override
  public void close() {
    closing.writeLock().lock();
    try {
      Database open = database;
      if (!closed && open != null) {
        IOUtils.closeAllQuietly(open.parts);
        FileUtils.deleteDirectoryQuietly(open.folder.toFile());
      }
      closed = true;
    } finally {
      closing.writeLock().unlock();
    }
  }

  private <T extends @Nullable Object> T call(Call<T> call) {
    closing.readLock().lock();
    try {
      if (closed) {
        throw new IOException("It was closed.");
      }
      Database open = database;
      return call.on(open != null ? open : open());
    } catch (RocksDBException | IOException e) {
      throw new UncheckedIOException(
          new IOException(
              "The pipeline's index in %s has failed: %s. Make room there, or set java.io.tmpdir."
                  .formatted(System.getProperty("java.io.tmpdir"), e.getMessage()),
              e));
    } finally {
      closing.readLock().unlock();
    }
  }

  private synchronized Database open() throws IOException, RocksDBException {
    Database open = database;
    if (open == null) {
      try (DirectoryStream<Path> left =
          Files.newDirectoryStream(Path.of(System.getProperty("java.io.tmpdir")), prefix + "*")) {
        left.forEach(old -> FileUtils.deleteDirectoryQuietly(old.toFile()));
      }
      Path folder = Files.createTempDirectory(prefix);
      NativeLibraryLoader.getInstance().loadLibrary(folder.toString());
      BloomFilter filter = new BloomFilter(BLOOM_BITS);
      Options options =
          new Options()
              .setCreateIfMissing(true)
              .setWriteBufferSize(BUFFER_BYTES)
              .setAvoidFlushDuringShutdown(true)
              .setCompressionType(CompressionType.LZ4_COMPRESSION)
              .setTableFormatConfig(new BlockBasedTableConfig().setFilterPolicy(filter));
      WriteOptions writes = new WriteOptions().setDisableWAL(true);
      RocksDB rocks = RocksDB.open(options, folder.toString());
      open = new Database(rocks, writes, folder, List.of(rocks, writes, options, filter));
      database = open;
    }
    return open;
  }

  /** The first key after all that begin with a prefix, which has a byte below 0xFF. */
  private static byte[] endOf(byte[] prefix) {
    int last = prefix.length - 1;
    while (prefix[last] == -1) {
      last--;
    }
    byte[] end = Arrays.copyOf(prefix, last + 1);
    end[last]++;
    return end;
  }

  private final class Prefixed implements Space {
    private final byte[] id;
    private volatile boolean used;

    Prefixed(byte[] id) {
      this.id = id;
    }

    @Override
    public byte @Nullable [] get(byte[] key) {
      return used
          ? RocksStore.this.<byte @Nullable []>call(
              open -> open.rocks.get(ArrayUtils.addAll(id, key)))
          : null;
    }

    @Override
    public void put(byte[] key, byte[] value) {
      if (!used) {
        used = true;
      }
      call(
          open -> {
            open.rocks.put(open.writes, ArrayUtils.addAll(id, key), value);
            return this;
          });
    }

    @Override
    public void delete(byte[] key) {
      call(
          open -> {
            open.rocks.delete(open.writes, ArrayUtils.addAll(id, key));
            return this;
          });
    }

    @Override
    public List<Map.Entry<byte[], byte[]>> scan(byte[] within, byte[] from) {
      return used ? call(open -> scan(open.rocks, within, from)) : List.of();
    }

    @Override
    public void drop() {
      if (used) {
        call(
            open -> {
              open.rocks.deleteRange(open.writes, id, endOf(id));
              return this;
            });
      }
    }

    /** Without its bound, a scan would walk over all deleted entries that follow. */
    private List<Map.Entry<byte[], byte[]>> scan(RocksDB rocks, byte[] within, byte[] from)
        throws RocksDBException {
      List<Map.Entry<byte[], byte[]>> found = new ArrayList<>();
      try (Slice end = new Slice(endOf(ArrayUtils.addAll(id, within)));
          ReadOptions bounded = new ReadOptions().setIterateUpperBound(end);
          RocksIterator entries = rocks.newIterator(bounded)) {
        long bytes = 0;
        for (entries.seek(ArrayUtils.addAll(id, from));
            entries.isValid() && found.size() < ENTRIES_IN_A_SCAN && bytes < BYTES_IN_A_SCAN;
            entries.next()) {
          byte[] key = entries.key();
          byte[] value = entries.value();
          found.add(Map.entry(Arrays.copyOfRange(key, id.length, key.length), value));
          bytes += key.length + value.length;
        }
        entries.status();
      }
      return found;
    }
  }
}
