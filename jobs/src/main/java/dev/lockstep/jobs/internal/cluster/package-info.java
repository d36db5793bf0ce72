/** The jobs that run on a Flink cluster of the user's. */
@NullMarked
package dev.lockstep.jobs.internal.cluster;

import org.jspecify.annotations.NullMarked;
