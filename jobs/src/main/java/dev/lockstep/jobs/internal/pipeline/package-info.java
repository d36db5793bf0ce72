/** A pipeline file, and the Flink job that it describes. */
@NullMarked
package dev.lockstep.jobs.internal.pipeline;

import org.jspecify.annotations.NullMarked;
