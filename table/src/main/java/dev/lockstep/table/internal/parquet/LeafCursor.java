package dev.lockstep.table.internal.parquet;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.stream.IntStream;
import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.table.data.binary.BinaryStringData;
import org.apache.flink.table.data.writer.BinaryWriter;
import org.apache.parquet.bytes.BytesUtils;
import org.apache.parquet.schema.PrimitiveType;
import org.jspecify.annotations.Nullable;

/**
 * Stands on one entry of a leaf column in one row group. It reads a page only when it gets there,
 * finds where each value lies, and decodes only those that are asked for.
 */
final class LeafCursor implements FieldReader, StoredValue {
  private static final int NULL = -1;

  private final ColumnShape leaf;
  private final PageStream pages;
  private final ParquetScalars.Decoder decoder;
  private final boolean flags;
  private final int width;
  private byte[] dictionary = {};
  private int[] dictionaryOffsets = {};

  /** The page or the dictionary, whichever has the values. */
  private byte[] plain = {};

  private MemorySegment[] segment = {};
  private int[] repetitions = {};
  private int[] definitions = {};

  /**
   * Of each entry's value in {@link #plain}; for a boolean, in bits. Null if values of one width
   * follow each other from {@link #start} on.
   */
  private int @Nullable [] offsets;

  private int start;
  private int entries;

  private int page = -1;
  private int firstRow;
  private int entry;

  LeafCursor(ColumnShape leaf, PrimitiveType stored, PageStream pages) {
    this.leaf = leaf;
    this.pages = pages;
    decoder = ParquetScalars.decoder(leaf.type(), stored.getPrimitiveTypeName());
    flags = stored.getPrimitiveTypeName() == PrimitiveType.PrimitiveTypeName.BOOLEAN;
    width = PlainValues.widthOf(stored);
  }

  /** Moves a top-level column to a row. */
  LeafCursor at(int row) {
    if (row < firstRow || row - firstRow >= entries) {
      load(pages.pageOf(row));
    }
    entry = row - firstRow;
    return this;
  }

  @Override
  public void read(int row, BinaryWriter into, int position) {
    at(row).decode(into, position);
  }

  /** Reads the current entry of a nested column, and moves on. */
  void readNext(BinaryWriter into, int position) {
    turnPage();
    decode(into, position);
    entry++;
  }

  void skip() {
    turnPage();
    entry++;
  }

  int definition() {
    turnPage();
    return offsets == null ? leaf.definition() : definitions[entry];
  }

  /** Zero at the end of a page, since pages end with rows. */
  int repetition() {
    return leaf.repetition() == 0 || entry == entries ? 0 : repetitions[entry];
  }

  @Override
  public boolean getBoolean() {
    return (plain[offset() / Byte.SIZE] >> (offset() % Byte.SIZE) & 1) != 0;
  }

  @Override
  public int getInt() {
    return (int) PlainValues.INT.get(plain, offset());
  }

  @Override
  public long getLong() {
    return (long) PlainValues.LONG.get(plain, offset());
  }

  /** Of either width. */
  long getInteger() {
    return width == Integer.BYTES ? getInt() : getLong();
  }

  @Override
  public BinaryStringData getBytes() {
    return width == PlainValues.VARIABLE
        ? BinaryStringData.fromAddress(segment, offset() + Integer.BYTES, getInt())
        : BinaryStringData.fromAddress(segment, offset(), width);
  }

  private void decode(BinaryWriter into, int position) {
    if (offset() == NULL) {
      into.setNullAt(position);
    } else {
      decoder.decode(this, into, position);
    }
  }

  private void turnPage() {
    if (entry == entries) {
      load(page + 1);
    }
  }

  private void load(int number) {
    PageStream.Page next = pages.read(number);
    ByteBuffer content = ByteBuffer.wrap(next.content()).order(ByteOrder.LITTLE_ENDIAN);
    page = number;
    firstRow = next.firstRow();
    entry = 0;
    entries = next.entries();
    plain = next.content();
    start = leaf.definition() == 0 ? 0 : Integer.BYTES + content.getInt(0);
    boolean dense =
        leaf.repetition() == 0
            && !next.usesDictionary()
            && (flags
                ? leaf.definition() == 0
                : width != PlainValues.VARIABLE && plain.length - start == entries * width);
    offsets = dense ? null : locate(content, next.usesDictionary());
    start *= flags ? Byte.SIZE : 1;
    segment = new MemorySegment[] {MemorySegmentFactory.wrap(plain)};
  }

  private int offset() {
    return offsets == null ? start + entry * width : offsets[entry];
  }

  private int[] locate(ByteBuffer content, boolean usesDictionary) {
    repetitions = levels(content, leaf.repetition());
    definitions = levels(content, leaf.definition());
    return usesDictionary ? locateInDictionary(content) : locateInPage(content.position());
  }

  private int[] levels(ByteBuffer content, int highest) {
    if (highest == 0) {
      return new int[0];
    }
    int end = content.getInt() + content.position();
    int[] levels = Levels.decode(content, entries, BytesUtils.getWidthFromMaxInt(highest));
    content.position(end);
    return levels;
  }

  private int[] locateInPage(int first) {
    int[] found = new int[entries];
    int offset = flags ? first * Byte.SIZE : first;
    for (int i = 0; i < entries; i++) {
      found[i] = isPresent(i) ? offset : NULL;
      offset += isPresent(i) ? PlainValues.sizeAt(plain, offset, width) : 0;
    }
    return found;
  }

  private int[] locateInDictionary(ByteBuffer content) {
    if (dictionary.length == 0) {
      dictionary = pages.readDictionary();
      dictionaryOffsets =
          IntStream.iterate(
                  0,
                  offset -> offset < dictionary.length,
                  offset -> offset + PlainValues.sizeAt(dictionary, offset, width))
              .toArray();
    }
    plain = dictionary;
    int present = 0;
    for (int i = 0; i < entries; i++) {
      present += isPresent(i) ? 1 : 0;
    }
    int bitWidth = content.get();
    int[] numbers = Levels.decode(content, present, bitWidth);
    int[] found = new int[entries];
    for (int i = 0, next = 0; i < entries; i++) {
      found[i] = isPresent(i) ? dictionaryOffsets[numbers[next++]] : NULL;
    }
    return found;
  }

  private boolean isPresent(int index) {
    return leaf.definition() == 0 || definitions[index] == leaf.definition();
  }
}
