/** Flink SQL's catalog, with its system tables and procedures. */
@NullMarked
package dev.lockstep.sink.internal.catalog;

import org.jspecify.annotations.NullMarked;
