/** Binary rows to Parquet columns and back, without Hadoop. */
@NullMarked
package dev.lockstep.table.internal.parquet;

import org.jspecify.annotations.NullMarked;
