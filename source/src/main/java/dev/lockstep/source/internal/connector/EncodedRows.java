package dev.lockstep.source.internal.connector;

import java.io.IOException;
import java.util.function.Consumer;
import org.apache.flink.table.data.writer.BinaryWriter;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/** Rows that are decoded straight into the lake's row encoding, without cells or boxed values. */
public interface EncodedRows {
  /**
   * A column of the lake, and the source's column that it copies.
   *
   * @param deciding whether it is part of the key, where a value may have another meaning
   * @param cells writes a value that is null, or has no faster way, from its cell
   */
  record Target(
      SourceTable.Column column,
      LogicalType type,
      boolean deciding,
      Consumer<byte @Nullable []> cells) {}

  /**
   * Writes every column of the next row, or returns false after the last.
   *
   * @throws Unrescued if a value does not fit
   */
  boolean next(BinaryWriter row) throws IOException;
}
