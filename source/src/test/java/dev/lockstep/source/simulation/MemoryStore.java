package dev.lockstep.source.simulation;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.source.internal.connector.Store;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.apache.commons.lang3.ArrayUtils;

/**
 * A store on the heap, whose scans are short so that they are often continued. It takes no withheld
 * value.
 */
public final class MemoryStore implements Store {
  @Override
  public Space create() {
    return new Space() {
      private NavigableMap<byte[], byte[]> entries = new TreeMap<>(Arrays::compareUnsigned);

      @Override
      public byte[] get(byte[] key) {
        return entries.get(key);
      }

      @Override
      public void put(byte[] key, byte[] value) {
        assertThat(new String(ArrayUtils.addAll(key, value), ISO_8859_1))
            .doesNotContain(ModelTable.CLEAR);
        entries.put(key, value);
      }

      @Override
      public void delete(byte[] key) {
        entries.remove(key);
      }

      @Override
      public List<Map.Entry<byte[], byte[]>> scan(byte[] prefix, byte[] from) {
        return entries.tailMap(from).entrySet().stream()
            .limit(2)
            .filter(entry -> Arrays.equals(Arrays.copyOf(entry.getKey(), prefix.length), prefix))
            .map(entry -> Map.entry(entry.getKey(), entry.getValue()))
            .toList();
      }

      @Override
      public void drop() {
        entries = null;
      }
    };
  }
}
