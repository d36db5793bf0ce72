package dev.lockstep.table.internal.parquet;

import static java.util.Objects.requireNonNull;

import dev.lockstep.table.internal.row.ByteSink;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ColumnIndex;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.OffsetIndex;
import org.apache.parquet.format.RowGroup;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.Util;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;

/** A data file's footer and page indexes, checked against the timeline's checksum. */
final class Footer {
  /** The footer's length and the magic number end the file. */
  private static final int TRAILER_BYTES = 8;

  private final byte[] bytes;
  private final long offset;
  private final FileMetaData metadata;
  private final List<SchemaElement> leaves;
  private final Map<Integer, Integer> leafByFieldId = new HashMap<>();

  Footer(FileBytes source, DataFile file) throws IOException {
    bytes = source.footer();
    offset = file.footerOffset();
    int end = bytes.length - TRAILER_BYTES;
    int length = Integer.reverseBytes(ByteSink.intAt(bytes, end));
    metadata = Util.readFileMetaData(new ByteArrayInputStream(bytes, end - length, length));
    leaves = metadata.getSchema().stream().filter(SchemaElement::isSetType).toList();
    for (int i = 0; i < leaves.size(); i++) {
      leafByFieldId.put(leaves.get(i).getField_id(), i);
    }
  }

  List<RowGroup> rowGroups() {
    return metadata.getRow_groups();
  }

  /** False for a column that was added after the file was written. */
  boolean has(ColumnShape shape) {
    return shape.isLeaf() ? leafByFieldId.containsKey(shape.id()) : has(shape.children().get(0));
  }

  ColumnChunk chunk(RowGroup group, ColumnShape leaf) {
    return group.getColumns().get(indexOf(leaf));
  }

  PrimitiveType storedType(ColumnShape leaf) {
    SchemaElement element = leaves.get(indexOf(leaf));
    PrimitiveTypeName name =
        element.getType().name().equals("BYTE_ARRAY")
            ? PrimitiveTypeName.BINARY
            : PrimitiveTypeName.valueOf(element.getType().name());
    return new PrimitiveType(leaf.presence(), name, element.getType_length(), element.getName());
  }

  /** False if the column has widened since, in a way that Parquet's own type shows. */
  boolean storesAsDeclared(ColumnShape leaf) {
    SchemaElement stored = leaves.get(indexOf(leaf));
    PrimitiveType declared = leaf.toParquet().asPrimitiveType();
    if (declared.getLogicalTypeAnnotation()
        instanceof LogicalTypeAnnotation.DecimalLogicalTypeAnnotation decimal) {
      return stored.getPrecision() == decimal.getPrecision();
    }
    int storedBits =
        stored.isSetLogicalType() && stored.getLogicalType().isSetINTEGER()
            ? stored.getLogicalType().getINTEGER().getBitWidth()
            : 0;
    int declaredBits =
        declared.getLogicalTypeAnnotation()
                instanceof LogicalTypeAnnotation.IntLogicalTypeAnnotation integer
            ? integer.getBitWidth()
            : 0;
    return storedBits == declaredBits
        && storedType(leaf).getPrimitiveTypeName() == declared.getPrimitiveTypeName();
  }

  OffsetIndex pagesOf(ColumnChunk chunk) throws IOException {
    return Util.readOffsetIndex(
        new ByteArrayInputStream(
            bytes,
            Math.toIntExact(chunk.getOffset_index_offset() - offset),
            chunk.getOffset_index_length()));
  }

  Optional<ColumnIndex> boundsOfPages(ColumnChunk chunk) throws IOException {
    return chunk.isSetColumn_index_offset()
        ? Optional.of(
            Util.readColumnIndex(
                new ByteArrayInputStream(
                    bytes,
                    Math.toIntExact(chunk.getColumn_index_offset() - offset),
                    chunk.getColumn_index_length())))
        : Optional.empty();
  }

  private int indexOf(ColumnShape leaf) {
    return requireNonNull(leafByFieldId.get(leaf.id()));
  }
}
