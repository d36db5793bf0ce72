/** Flink SQL: the connector, and what joins a statement's reads and writes. */
@NullMarked
package dev.lockstep.sink.internal.sql;

import org.jspecify.annotations.NullMarked;
