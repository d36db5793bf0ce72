package dev.lockstep.table.internal.parquet;

import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.row.ByteSink;
import dev.lockstep.table.internal.row.KeyEncoder;
import dev.lockstep.table.internal.row.ValueEncoder;
import dev.lockstep.table.internal.schema.Field;
import dev.lockstep.table.internal.schema.FieldCatalog;
import dev.lockstep.table.internal.schema.Schema;
import dev.lockstep.table.internal.storage.MemoryStorage;
import dev.lockstep.table.internal.storage.Storage;
import dev.lockstep.table.internal.storage.StoredJson;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.BitSet;
import java.util.Iterator;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.writer.BinaryRowWriter;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.types.RowKind;
import org.apache.parquet.format.RowGroup;
import org.jspecify.annotations.Nullable;

/**
 * Streams a data file into one reused binary row, a page at a time.
 *
 * <p>A row is read in two steps, so that a merge decodes only the winners: {@link #advance} reads
 * the fields that decide a winner, and {@link #complete} reads the rest.
 */
public final class DataFileReader {
  private final FileBytes file;
  private final Footer footer;
  private final Schema schema;
  private final List<? extends RowGroupFilter> filters;
  private final Iterator<RowGroup> groups;
  private final int[] deciding;
  private final int[] others;
  private final FieldReader[] fields;
  private final BinaryRowData row;
  private final BinaryRowWriter writer;

  private @Nullable LeafCursor marks;

  /** The key's column, if that is one integer. */
  private @Nullable LeafCursor integerKey;

  /** Only for a reader that seeks, which then does not step. */
  private @Nullable KeyPages keyPages;

  /** The row group's rows in the pages that may match. Null for all. */
  private @Nullable BitSet candidates;

  private final String path;
  private int groupStart;
  private int groupRows;
  private int rowInGroup = -1;

  /**
   * Opens a file.
   *
   * @param schema the fields to read, with their current types
   * @param filters row groups and pages that any of them rules out are passed by
   */
  public DataFileReader(
      Storage storage, DataFile dataFile, Schema schema, List<? extends RowGroupFilter> filters)
      throws IOException {
    this.file = new FileBytes(storage, dataFile);
    this.footer = new Footer(file, dataFile);
    this.schema = schema;
    this.path = dataFile.path();
    this.filters = filters;
    groups = footer.rowGroups().stream().filter(group -> mayMatch(group, filters)).iterator();
    int arity = schema.fields().size();
    IntPredicate decides = position -> schema.decidesWinner(schema.fields().get(position));
    deciding = IntStream.range(0, arity).filter(decides).toArray();
    others = IntStream.range(0, arity).filter(decides.negate()).toArray();
    fields = new FieldReader[arity];
    row = new BinaryRowData(arity);
    writer = new BinaryRowWriter(row);
  }

  /** Opens a file that the timeline does not know and that has no tombstones. It is read whole. */
  public static DataFileReader withoutTombstones(Storage storage, String path, Schema schema)
      throws IOException {
    byte[] bytes = storage.read(path);
    int crc = StoredJson.crc(bytes, 0, bytes.length);
    Storage copy = new MemoryStorage(storage);
    copy.replace(path, bytes);
    return new DataFileReader(
        copy, new DataFile(path, 0, 0, bytes.length, crc, 0, crc, null), schema, List.of());
  }

  /** The current row. Its kind is DELETE if it is a tombstone. */
  public BinaryRowData row() {
    return row;
  }

  /** Moves to the next row, if there is one, and reads its key, ordering field and kind. */
  public boolean advance() throws IOException {
    if (!step()) {
      return false;
    }
    begin();
    return true;
  }

  /**
   * Gives the encoded key of the row that was stepped to, and returns whether it had to {@link
   * #begin} the row for that.
   */
  public boolean readKey(KeyEncoder keys, ByteSink key) throws IOException {
    if (integerKey == null) {
      begin();
      keys.encode(row, key);
      return true;
    }
    try {
      key.clear();
      ValueEncoder.putSigned(integerKey.at(rowInGroup).getInteger(), key);
      return false;
    } catch (RuntimeException e) {
      throw explain(e);
    }
  }

  /**
   * Moves to the first row, from the current one on, whose key is not below a wanted one. It reads
   * as {@link #advance} does, and only the pages that might hold that key.
   *
   * @param found gets the row's key
   */
  public boolean seek(ByteSink wanted, KeyEncoder keys, ByteSink found) throws IOException {
    ColumnShape first = ColumnShape.of(schema, schema.field(schema.key().get(0)));
    while (true) {
      if (keyPages != null) {
        int low = Math.max(rowInGroup, keyPages.firstRowReaching(wanted));
        for (int high = keyPages.firstRowPast(wanted); low < high; ) {
          int middle = (low + high) >>> 1;
          rowInGroup = middle;
          readKey(keys, found);
          if (found.compareWith(wanted) < 0) {
            low = middle + 1;
          } else {
            high = middle;
          }
        }
        if (low < groupRows) {
          rowInGroup = low;
          if (!readKey(keys, found)) {
            begin();
          }
          return true;
        }
        rowInGroup = groupRows - 1;
      }
      RowGroup next = nextGroupReaching(wanted, first);
      if (next == null) {
        return false;
      }
      try {
        open(next);
        keyPages = new KeyPages(footer, next, first);
      } catch (RuntimeException e) {
        throw explain(e);
      }
    }
  }

  private @Nullable RowGroup nextGroupReaching(ByteSink wanted, ColumnShape first) {
    while (groups.hasNext()) {
      RowGroup group = groups.next();
      if (ChunkBounds.of(footer, group, first)
          .map(bounds -> KeyPages.compare(bounds.upper().encoded(), wanted) >= 0)
          .orElse(true)) {
        return group;
      }
    }
    return null;
  }

  public String path() {
    return path;
  }

  /** The current row's number in the file, from 0. */
  public int position() {
    return groupStart + rowInGroup;
  }

  /** Moves to the next row, if there is one, and reads nothing of it. */
  public boolean step() throws IOException {
    while (true) {
      int next = candidates == null ? rowInGroup + 1 : candidates.nextSetBit(rowInGroup + 1);
      if (next >= 0 && next < groupRows) {
        rowInGroup = next;
        return true;
      }
      if (!groups.hasNext()) {
        return false;
      }
      try {
        RowGroup group = groups.next();
        open(group);
        candidates = filters.isEmpty() ? null : candidatesIn(group);
      } catch (RuntimeException e) {
        throw explain(e);
      }
    }
  }

  /** Reads the key, ordering field and kind of the row that was stepped to. */
  public void begin() throws IOException {
    try {
      writer.reset();
      if (marks != null) {
        writer.writeRowKind(marks.at(rowInGroup).getBoolean() ? RowKind.DELETE : RowKind.INSERT);
      }
      read(deciding);
    } catch (RuntimeException e) {
      throw explain(e);
    }
  }

  /** Reads the current row's other fields. Call it at most once for a row. */
  public void complete() throws IOException {
    try {

      read(others);
    } catch (RuntimeException e) {
      throw explain(e);
    }
  }

  private void read(int[] positions) {
    for (int position : positions) {
      fields[position].read(rowInGroup, writer, position);
    }
    writer.complete();
  }

  private boolean mayMatch(RowGroup group, List<? extends RowGroupFilter> filters) {
    return filters.stream()
        .allMatch(
            filter -> {
              ColumnShape column = ColumnShape.of(schema, filter.field());
              // A null matches nothing.
              return footer.has(column)
                  ? ChunkBounds.mayMatch(footer, group, column, filter)
                  : filter.field().initial() != null;
            });
  }

  private BitSet candidatesIn(RowGroup group) throws IOException {
    BitSet rows = new BitSet();
    rows.set(0, groupRows);
    for (Field field : filters.stream().map(RowGroupFilter::field).distinct().toList()) {
      ColumnShape column = ColumnShape.of(schema, field);
      if (footer.has(column)) {
        ChunkBounds.narrow(
            footer,
            group,
            column,
            filters.stream().filter(filter -> filter.field().equals(field)).toList(),
            rows);
      }
    }
    return rows;
  }

  private void open(RowGroup group) {
    for (int position = 0; position < fields.length; position++) {
      ColumnShape shape = ColumnShape.of(schema, schema.fields().get(position));
      if (!footer.has(shape)) {
        fields[position] = FieldReader.absent(schema.fields().get(position), row);
      } else if (shape.isLeaf()) {
        LeafCursor column = openLeaf(group, shape);
        fields[position] = column;
        if (schema.key().equals(List.of(shape.id()))
            && shape.type().is(LogicalTypeFamily.INTEGER_NUMERIC)) {
          integerKey = column;
        }
      } else {
        fields[position] =
            new FieldReader.Nested(shape, leaf -> openLeaf(group, leaf), fields.length);
      }
    }
    ColumnShape mark = ColumnShape.of(schema, FieldCatalog.TOMBSTONE);
    marks = schema.isKeyed() && footer.has(mark) ? openLeaf(group, mark) : null;
    groupRows = Math.toIntExact(group.getNum_rows());
    rowInGroup = -1;
    groupStart =
        Math.toIntExact(
            footer.rowGroups().stream()
                .takeWhile(earlier -> !earlier.equals(group))
                .mapToLong(RowGroup::getNum_rows)
                .sum());
  }

  private LeafCursor openLeaf(RowGroup group, ColumnShape leaf) {
    try {
      PageStream pages = new PageStream(file, footer, group, leaf);
      return new LeafCursor(leaf, footer.storedType(leaf), pages);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Decoders throw all manner of things at bad bytes, and never name the file. */
  private LockstepException explain(RuntimeException failure) throws IOException {
    if (failure instanceof UncheckedIOException unchecked) {
      throw unchecked.getCause();
    }
    if (failure instanceof LockstepException named) {
      return named;
    }
    LockstepException corrupt = file.corrupt("its pages cannot be decoded");
    corrupt.initCause(failure);
    return corrupt;
  }
}
