package dev.lockstep.table.internal.parquet;

import com.github.luben.zstd.Zstd;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.zip.CRC32;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.page.DataPage;
import org.apache.parquet.column.page.DataPageV1;
import org.apache.parquet.column.page.DictionaryPage;
import org.apache.parquet.column.page.PageReader;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.DataPageHeader;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.PageLocation;
import org.apache.parquet.format.Util;
import org.jspecify.annotations.Nullable;

/**
 * The pages of one column chunk, fetched and checked one at a time. Parquet's own file reader loads
 * whole row groups, which a merge of many runs cannot afford.
 *
 * <p>No checksum covers a page's header, so each part of it that is used is held against something
 * that one does cover.
 */
final class PageStream implements PageReader {
  private record Page(PageHeader header, BytesInput content) {}

  private final FileBytes file;
  private final ColumnMetaData chunk;
  private final List<PageLocation> locations;
  private final long rows;
  private final boolean repeated;
  private int next;
  private long values;

  PageStream(FileBytes file, Footer footer, ColumnChunk chunk, long rows, boolean repeated)
      throws IOException {
    this.file = file;
    this.chunk = chunk.getMeta_data();
    this.locations = footer.pagesOf(chunk).getPage_locations();
    this.rows = rows;
    this.repeated = repeated;
  }

  @Override
  public long getTotalValueCount() {
    return chunk.getNum_values();
  }

  @Override
  public @Nullable DictionaryPage readDictionaryPage() {
    if (!chunk.isSetDictionary_page_offset()) {
      return null;
    }
    long offset = chunk.getDictionary_page_offset();
    Page page = fetch(offset, Math.toIntExact(locations.get(0).getOffset() - offset));
    int entries = page.header.getDictionary_page_header().getNum_values();
    require(entries >= 0 && entries <= page.content.size());
    return new DictionaryPage(page.content, entries, Encoding.PLAIN);
  }

  @Override
  public DataPage readPage() {
    PageLocation location = locations.get(next++);
    Page page = fetch(location.getOffset(), location.getCompressed_page_size());
    DataPageHeader header = page.header.getData_page_header();
    boolean last = next == locations.size();
    values += header.getNum_values();
    require(last ? values == chunk.getNum_values() : values < chunk.getNum_values());
    require(repeated || values == (last ? rows : locations.get(next).getFirst_row_index()));
    return new DataPageV1(
        page.content,
        header.getNum_values(),
        Math.toIntExact(page.content.size()),
        null,
        encoding(header.getRepetition_level_encoding()),
        encoding(header.getDefinition_level_encoding()),
        encoding(header.getEncoding()));
  }

  private Page fetch(long offset, int length) {
    byte[] stored;
    try {
      stored = file.read(offset, length);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    ByteArrayInputStream in = new ByteArrayInputStream(stored);
    PageHeader header;
    try {
      header = Util.readPageHeader(in);
    } catch (IOException e) {
      throw file.corrupt("a page's header cannot be read");
    }
    int compressed = in.available();
    int start = length - compressed;
    CRC32 crc = new CRC32();
    crc.update(stored, start, compressed);
    if (!header.isSetCrc() || header.getCrc() != (int) crc.getValue()) {
      throw file.corrupt("a page's checksum does not match");
    }
    byte[] content = new byte[Math.toIntExact(Zstd.getFrameContentSize(stored, start, compressed))];
    Zstd.decompressByteArray(content, 0, content.length, stored, start, compressed);
    return new Page(header, BytesInput.from(content));
  }

  private Encoding encoding(org.apache.parquet.format.Encoding stored) {
    require(chunk.getEncodings().contains(stored));
    return Encoding.valueOf(stored.name());
  }

  private void require(boolean plausible) {
    if (!plausible) {
      throw file.corrupt("a page's header contradicts the footer");
    }
  }
}
