package dev.lockstep.table.internal.parquet;

import org.apache.flink.table.data.binary.BinaryStringData;

/** A value that is not null, as Parquet stores it. A float is read as its bits. */
interface StoredValue {
  boolean getBoolean();

  int getInt();

  long getLong();

  /** Any bytes, in the one form that a binary row takes without another copy. */
  BinaryStringData getBytes();
}
