package dev.lockstep.table.internal.parquet;

import org.apache.parquet.io.api.Binary;

/** One value as Parquet holds it. Only the getter of its physical type may be called. */
interface StoredValue {
  boolean getBoolean();

  int getInt();

  long getLong();

  float getFloat();

  double getDouble();

  Binary getBinary();
}
