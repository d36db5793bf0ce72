package dev.lockstep.sql.internal.external;

import com.github.luben.zstd.Zstd;
import dev.lockstep.sql.internal.value.SqlError;
import dev.lockstep.table.internal.parquet.ZstdLibrary;
import io.airlift.compress.snappy.SnappyDecompressor;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.util.Arrays;
import java.util.zip.GZIPInputStream;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.page.DataPage;
import org.apache.parquet.column.page.DataPageV1;
import org.apache.parquet.column.page.DataPageV2;
import org.apache.parquet.column.page.DictionaryPage;
import org.apache.parquet.column.page.PageReader;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.DataPageHeader;
import org.apache.parquet.format.DataPageHeaderV2;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.Util;
import org.jspecify.annotations.Nullable;

/** The pages of one column chunk of any writer's file. Parquet's own file reader needs Hadoop. */
final class ParquetPages implements PageReader {
  private static final int LARGEST_PAGE = 256 << 20;

  private final FileChannel file;
  private final ColumnMetaData chunk;
  private final @Nullable DictionaryPage dictionary;
  private long offset;

  ParquetPages(FileChannel file, ColumnMetaData chunk) throws IOException {
    this.file = file;
    this.chunk = chunk;
    long start =
        chunk.getDictionary_page_offset() > 0
            ? Math.min(chunk.getDictionary_page_offset(), chunk.getData_page_offset())
            : chunk.getData_page_offset();
    offset = start;
    PageHeader first = header();
    if (first.isSetDictionary_page_header()) {
      dictionary =
          new DictionaryPage(
              content(first.getCompressed_page_size(), first.getUncompressed_page_size(), true),
              first.getDictionary_page_header().getNum_values(),
              Encoding.PLAIN);
    } else {
      dictionary = null;
      offset = start;
    }
  }

  @Override
  public @Nullable DictionaryPage readDictionaryPage() {
    return dictionary;
  }

  @Override
  public long getTotalValueCount() {
    return chunk.getNum_values();
  }

  @Override
  public DataPage readPage() {
    try {
      PageHeader page = header();
      int stored = page.getCompressed_page_size();
      int size = page.getUncompressed_page_size();
      if (page.isSetData_page_header()) {
        DataPageHeader data = page.getData_page_header();
        return new DataPageV1(
            content(stored, size, true),
            data.getNum_values(),
            size,
            null,
            encoding(data.getRepetition_level_encoding()),
            encoding(data.getDefinition_level_encoding()),
            encoding(data.getEncoding()));
      }
      DataPageHeaderV2 data = page.getData_page_header_v2();
      int levels =
          data.getRepetition_levels_byte_length() + data.getDefinition_levels_byte_length();
      return DataPageV2.uncompressed(
          data.getNum_rows(),
          data.getNum_nulls(),
          data.getNum_values(),
          content(data.getRepetition_levels_byte_length(), 0, false),
          content(data.getDefinition_levels_byte_length(), 0, false),
          encoding(data.getEncoding()),
          content(stored - levels, size - levels, data.isIs_compressed() && stored > levels),
          null);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private PageHeader header() throws IOException {
    PageHeader header = Util.readPageHeader(Channels.newInputStream(file.position(offset)));
    offset = file.position();
    if (Math.max(header.getCompressed_page_size(), header.getUncompressed_page_size())
        > LARGEST_PAGE) {
      throw new IOException("a page has over " + LARGEST_PAGE + " bytes");
    }
    return header;
  }

  private BytesInput content(int stored, int size, boolean compressed) throws IOException {
    byte[] bytes = Channels.newInputStream(file.position(offset)).readNBytes(stored);
    offset += stored;
    return BytesInput.from(compressed ? decompress(bytes, size) : bytes);
  }

  private byte[] decompress(byte[] bytes, int size) throws IOException {
    return switch (chunk.getCodec()) {
      case UNCOMPRESSED -> bytes;
      case ZSTD -> {
        ZstdLibrary.load();
        yield Zstd.decompress(bytes, size);
      }
      case GZIP -> new GZIPInputStream(new ByteArrayInputStream(bytes)).readNBytes(size);
      case SNAPPY -> {
        byte[] page = new byte[size];
        yield Arrays.copyOf(
            page, new SnappyDecompressor().decompress(bytes, 0, bytes.length, page, 0, size));
      }
      default -> throw SqlError.notSupported("Parquet's compression " + chunk.getCodec());
    };
  }

  private static Encoding encoding(org.apache.parquet.format.Encoding stored) {
    return Encoding.valueOf(stored.name());
  }
}
