package dev.lockstep.table.internal.storage;

import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.NoSuchFileException;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.ConcurrentNavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;
import org.jspecify.annotations.Nullable;

/** Files on the heap, in front of another storage if there is one. Only reads reach that one. */
public final class MemoryStorage implements Storage {
  private final ConcurrentNavigableMap<String, byte[]> files = new ConcurrentSkipListMap<>();
  private final @Nullable Storage behind;

  public MemoryStorage(@Nullable Storage behind) {
    this.behind = behind;
  }

  @Override
  public String location() {
    return behind == null ? "memory" : behind.location();
  }

  @Override
  public boolean createIfAbsent(String path, byte[] content) {
    return files.putIfAbsent(path, content) == null;
  }

  @Override
  public void replace(String path, byte[] content) {
    files.put(path, content);
  }

  @Override
  public OutputStream create(String path) {
    return new ByteArrayOutputStream() {
      @Override
      public void close() {
        replace(path, toByteArray());
      }
    };
  }

  @Override
  public byte[] read(String path) throws IOException {
    byte[] content = files.get(path);
    if (content != null) {
      return content;
    }
    if (behind == null) {
      throw new NoSuchFileException(path);
    }
    return behind.read(path);
  }

  @Override
  public byte[] read(String path, long offset, int length) throws IOException {
    if (behind != null && !files.containsKey(path)) {
      return behind.read(path, offset, length);
    }
    byte[] content = read(path);
    if (offset + length > content.length) {
      throw new EOFException(path);
    }
    return Arrays.copyOfRange(content, (int) offset, (int) offset + length);
  }

  @Override
  public OptionalLong size(String path) {
    byte[] content = files.get(path);
    return content == null ? OptionalLong.empty() : OptionalLong.of(content.length);
  }

  @Override
  public List<String> list(String folder) {
    return listAfter(folder, "");
  }

  @Override
  public List<String> listAfter(String folder, String name) {
    return files.subMap(folder + "/" + name, false, folder + "0", false).keySet().stream()
        .map(path -> path.substring(folder.length() + 1))
        .filter(below -> !below.contains("/"))
        .toList();
  }

  @Override
  public List<String> folders(String folder) {
    return walk(folder).stream()
        .map(file -> file.path().substring(folder.length() + 1))
        .filter(below -> below.contains("/"))
        .map(below -> below.substring(0, below.indexOf('/')))
        .distinct()
        .sorted()
        .toList();
  }

  /** Files in memory have no time. */
  @Override
  public List<Entry> walk(String folder) {
    return files.subMap(folder + "/", folder + "0").entrySet().stream()
        .map(file -> new Entry(file.getKey(), file.getValue().length, 0))
        .toList();
  }

  @Override
  public void delete(String path) {
    files.remove(path);
  }

  @Override
  public void close() {}
}
