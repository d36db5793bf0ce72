/** Reads a table into Flink: a snapshot, each commit's changes, or both. */
@NullMarked
package dev.lockstep.sink.internal.source;

import org.jspecify.annotations.NullMarked;
