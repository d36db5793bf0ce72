/** How records cross Flink's network and state. */
@NullMarked
package dev.lockstep.sink.internal.wire;

import org.jspecify.annotations.NullMarked;
