package dev.lockstep.table.internal.parquet;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.zip.CRC32;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.PageEncodingStats;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.PageLocation;
import org.apache.parquet.format.RowGroup;
import org.apache.parquet.format.Util;

/**
 * The pages of one column chunk, fetched and checked one at a time. Parquet's own file reader loads
 * whole row groups, which a merge of many runs cannot afford.
 *
 * <p>No checksum covers a page's header, so all that the footer can tell is taken from there.
 */
final class PageStream {
  /** A page's levels and values, decompressed. */
  record Page(int firstRow, int entries, boolean usesDictionary, byte[] content) {}

  private record Fetched(PageHeader header, byte[] content) {}

  private final FileBytes file;
  private final ColumnMetaData chunk;
  private final List<PageLocation> locations;
  private final int rows;
  private final boolean repeated;

  /** They come first. */
  private final int pagesWithDictionary;

  private final int readAhead;
  private long entriesRead;
  private int lastPage = -1;

  /** The last bytes that were fetched, if they were more than a page. */
  private byte[] window = {};

  private long windowStart;

  PageStream(FileBytes file, Footer footer, RowGroup group, ColumnShape leaf) throws IOException {
    ColumnChunk chunk = footer.chunk(group, leaf);
    this.readAhead = file.readAhead(group.getColumnsSize());
    this.file = file;
    this.chunk = chunk.getMeta_data();
    this.locations = footer.pagesOf(chunk).getPage_locations();
    this.rows = Math.toIntExact(group.getNum_rows());
    this.repeated = leaf.repetition() > 0;
    pagesWithDictionary =
        this.chunk.getEncoding_stats().stream()
            .filter(
                pages -> pages.getEncoding() == org.apache.parquet.format.Encoding.RLE_DICTIONARY)
            .mapToInt(PageEncodingStats::getCount)
            .sum();
  }

  int pageOf(int row) {
    int found =
        Collections.binarySearch(
            locations,
            new PageLocation(0, 0, row),
            Comparator.comparingLong(PageLocation::getFirst_row_index));
    return found >= 0 ? found : -found - 2;
  }

  /** The pages of an array or a map must be read in order. */
  Page read(int number) {
    PageLocation location = locations.get(number);
    Fetched page = unpack(bytesOf(number));
    lastPage = number;
    int entries = page.header.getData_page_header().getNum_values();
    int firstRow = (int) location.getFirst_row_index();
    boolean last = number == locations.size() - 1;
    long pageRows = (last ? rows : locations.get(number + 1).getFirst_row_index()) - firstRow;
    entriesRead += entries;
    boolean plausible =
        repeated
            ? entries >= pageRows
                && Long.signum(chunk.getNum_values() - entriesRead) == (last ? 0 : 1)
            : entries == pageRows;
    if (!plausible) {
      throw file.corrupt("a page's header contradicts the footer");
    }
    return new Page(firstRow, entries, number < pagesWithDictionary, page.content);
  }

  byte[] readDictionary() {
    long offset = chunk.getDictionary_page_offset();
    return unpack(fetch(offset, Math.toIntExact(locations.get(0).getOffset() - offset))).content;
  }

  private byte[] bytesOf(int page) {
    long offset = locations.get(page).getOffset();
    int length = locations.get(page).getCompressed_page_size();
    if (offset < windowStart || offset + length > windowStart + window.length) {
      if (page != lastPage + 1 || length >= readAhead) {
        return fetch(offset, length);
      }
      PageLocation last = locations.get(locations.size() - 1);
      window =
          fetch(
              offset,
              (int)
                  Math.min(readAhead, last.getOffset() + last.getCompressed_page_size() - offset));
      windowStart = offset;
    }
    int start = (int) (offset - windowStart);
    return Arrays.copyOfRange(window, start, start + length);
  }

  private byte[] fetch(long offset, int length) {
    try {
      return file.read(offset, length);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Fetched unpack(byte[] stored) {
    ByteArrayInputStream in = new ByteArrayInputStream(stored);
    PageHeader header;
    try {
      header = Util.readPageHeader(in);
    } catch (IOException e) {
      throw file.corrupt("a page's header cannot be read");
    }
    int compressed = in.available();
    int start = stored.length - compressed;
    CRC32 crc = new CRC32();
    crc.update(stored, start, compressed);
    if (!header.isSetCrc() || header.getCrc() != (int) crc.getValue()) {
      throw file.corrupt("a page's checksum does not match");
    }
    try {
      return new Fetched(header, PageDecompressor.decompress(stored, start, compressed));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
