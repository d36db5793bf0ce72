package dev.lockstep.table.internal.run;

import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.internal.row.ByteSink;
import dev.lockstep.table.internal.row.KeyEncoder;
import dev.lockstep.table.internal.row.RowEncoder;
import dev.lockstep.table.internal.schema.Schema;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.jspecify.annotations.Nullable;

/** Checks and encodes the rows of one table, and packs them into a block for each bucket. */
public final class BlockPacker {
  private static final int BLOCK_BYTES = 32 << 10;

  /** A rough price of an open block apart from its rows, so that many partitions count too. */
  private static final int OPEN_BLOCK_BYTES = 256;

  private static final byte[] WHOLE = {};

  private final int buckets;
  private final RowEncoder rows;
  private final KeyEncoder keys;
  private final KeyEncoder partitions;
  private final Consumer<RowBlock> downstream;
  private final ByteSink key = new ByteSink();
  private final ByteSink partition = new ByteSink();

  /** The open blocks of each partition, by bucket. */
  private final Map<ByteBuffer, Map<Integer, OpenBlock>> open = new LinkedHashMap<>();

  private Map<Integer, OpenBlock> openInLastPartition = new HashMap<>();
  private byte @Nullable [] lastPartition;
  private long heldBytes;

  /** The schema must be the definition's own: the same columns in the same order. */
  public BlockPacker(TableDefinition definition, Schema schema, Consumer<RowBlock> downstream) {
    this.buckets = schema.buckets();
    this.rows = new RowEncoder(definition);
    this.keys = KeyEncoder.ofKey(schema);
    this.partitions = KeyEncoder.ofPartition(schema);
    this.downstream = downstream;
  }

  /** Copies a row, and passes its block on if that is full. */
  public void add(RowData row) {
    pack(encode(row), null);
  }

  /** See {@link RowEncoder#encode}. */
  public BinaryRowData encode(RowData row) {
    return rows.encode(row);
  }

  /**
   * Like {@link #add}, for a row that is encoded. With {@code gaps}, it is an upsert that has nulls
   * where it leaves values out.
   */
  public void pack(BinaryRowData binary, @Nullable Omission gaps) {
    byte[] omission = gaps == null ? WHOLE : gaps.toBytes(binary.getArity());
    if (gaps != null) {
      binary.setRowKind(Omission.KIND);
    }
    keys.encode(binary, key);
    OpenBlock block = blockOf(binary);
    int before = block.bytes.array().length;
    RowBlock.append(key, binary, omission, block.bytes);
    block.hasGaps |= omission.length > 0;
    block.rows++;
    heldBytes += block.bytes.array().length - before;
    if (block.bytes.length() >= BLOCK_BYTES) {
      passOn(block);
    }
  }

  /** About how much memory the rows that were not yet passed on take. */
  public long heldBytes() {
    return heldBytes;
  }

  /** Passes on all rows, and frees the memory that they took. */
  public void flush() {
    open.values().forEach(blocks -> blocks.values().forEach(this::passOn));
    open.clear();
    openInLastPartition = new HashMap<>();
    lastPartition = null;
    heldBytes = 0;
  }

  private OpenBlock blockOf(RowData row) {
    partitions.encode(row, partition);
    if (lastPartition == null || partition.compareWith(lastPartition, lastPartition.length) != 0) {
      lastPartition = partition.toArray();
      openInLastPartition =
          open.computeIfAbsent(ByteBuffer.wrap(lastPartition), unused -> new HashMap<>());
    }
    int index = KeyEncoder.bucketOf(key, buckets);
    OpenBlock block = openInLastPartition.get(index);
    if (block == null) {
      block = new OpenBlock(new Bucket(HexFormat.of().formatHex(lastPartition), index, buckets));
      openInLastPartition.put(index, block);
      heldBytes += OPEN_BLOCK_BYTES;
    }
    return block;
  }

  private void passOn(OpenBlock block) {
    if (block.rows > 0) {
      downstream.accept(
          new RowBlock(block.bucket, block.rows, block.hasGaps, block.bytes.toArray()));
      block.hasGaps = false;
      // Its array is kept for the next rows, and so still counts.
      block.bytes.clear();
      block.rows = 0;
    }
  }

  private static final class OpenBlock {
    final Bucket bucket;
    final ByteSink bytes = new ByteSink();
    int rows;
    boolean hasGaps;

    OpenBlock(Bucket bucket) {
      this.bucket = bucket;
    }
  }
}
