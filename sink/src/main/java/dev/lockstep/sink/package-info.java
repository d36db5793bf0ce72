/** The Flink sink, for the DataStream API. */
@NullMarked
package dev.lockstep.sink;

import org.jspecify.annotations.NullMarked;
