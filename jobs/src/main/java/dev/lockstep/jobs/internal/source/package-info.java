/** The Flink source for PostgreSQL. */
@NullMarked
package dev.lockstep.jobs.internal.source;

import org.jspecify.annotations.NullMarked;
