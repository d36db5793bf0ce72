package dev.lockstep.table.internal.parquet;

import dev.lockstep.table.internal.row.ByteSink;
import java.io.IOException;
import java.util.Arrays;
import java.util.Optional;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.bytes.BytesUtils;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.page.DictionaryPage;
import org.apache.parquet.column.page.PageWriter;
import org.apache.parquet.schema.PrimitiveType;

/**
 * Writes one leaf column of one row group. A value is only appended; bounds, dictionary and levels
 * are worked out a page at a time, in loops over arrays.
 */
final class LeafWriter {
  /** A merge holds a page of each column of each run, so pages are small. */
  static final int PAGE_ROWS = 8192;

  /** Each key that is looked up costs a page of the key's first column. */
  static final int KEY_PAGE_ROWS = 2048;

  private static final int PAGE_BYTES = 128 << 10;

  private final ColumnDescriptor column;
  private final PageWriter pages;
  private final int pageRows;
  private final boolean flags;
  private final PlainValues values;
  private final ChunkDictionary dictionary;
  private boolean usesDictionary;
  private int[] repetitions = new int[64];
  private int[] definitions = new int[64];
  private int entries;
  private int rows;

  LeafWriter(ColumnDescriptor column, PageWriter pages, int pageRows) {
    this.pageRows = pageRows;
    this.column = column;
    this.pages = pages;
    PrimitiveType type = column.getPrimitiveType();
    values = new PlainValues(PlainValues.widthOf(type));
    dictionary = new ChunkDictionary(PlainValues.widthOf(type));
    flags = type.getPrimitiveTypeName() == PrimitiveType.PrimitiveTypeName.BOOLEAN;
    usesDictionary = !flags;
  }

  /** Starts an entry. One that is not null must then get its value added to what this returns. */
  PlainValues next(int repetition, int definition) {
    if (repetition == 0) {
      if (rows == pageRows || values.length() >= PAGE_BYTES) {
        endPage();
      }
      rows++;
    }
    if (entries == definitions.length) {
      repetitions = Arrays.copyOf(repetitions, 2 * entries);
      definitions = Arrays.copyOf(definitions, 2 * entries);
    }
    repetitions[entries] = repetition;
    definitions[entries++] = definition;
    return values;
  }

  long bufferedBytes() {
    return pages.getMemSize() + values.length();
  }

  void finish() throws IOException {
    endPage();
    Optional<DictionaryPage> page = dictionary.page();
    if (page.isPresent()) {
      pages.writeDictionaryPage(page.get());
    }
  }

  private void endPage() {
    ByteSink head = new ByteSink();
    putLevels(repetitions, column.getMaxRepetitionLevel(), head);
    putLevels(definitions, column.getMaxDefinitionLevel(), head);
    int[] numbers = usesDictionary && values.count() > 0 ? dictionary.numbersOf(values) : null;
    usesDictionary = numbers != null;
    BytesInput plain = BytesInput.empty();
    if (numbers != null) {
      head.putByte(dictionary.bitWidth());
      Levels.encode(numbers, numbers.length, dictionary.bitWidth(), head);
    } else if (flags) {
      int[] bits = new int[values.count()];
      Arrays.setAll(bits, i -> values.bytes()[i]);
      Levels.pack(bits, bits.length, 1, head);
    } else {
      plain = BytesInput.from(values.bytes(), 0, values.length());
    }
    try {
      pages.writePage(
          BytesInput.concat(BytesInput.from(head.array(), 0, head.length()), plain),
          entries,
          rows,
          PageStatistics.of(column.getPrimitiveType(), values, entries - values.count()),
          Encoding.RLE,
          Encoding.RLE,
          usesDictionary ? Encoding.RLE_DICTIONARY : Encoding.PLAIN);
    } catch (IOException e) {
      throw new IllegalStateException("Pages go to memory.", e);
    }
    values.clear();
    entries = 0;
    rows = 0;
  }

  private void putLevels(int[] levels, int highest, ByteSink out) {
    if (highest > 0) {
      ByteSink encoded = new ByteSink();
      Levels.encode(levels, entries, BytesUtils.getWidthFromMaxInt(highest), encoded);
      out.putInt(Integer.reverseBytes(encoded.length()));
      out.put(encoded.array(), 0, encoded.length());
    }
  }
}
