/** The Flink source: it loads tables, and keeps them in step with the log. */
@NullMarked
package dev.lockstep.jobs.internal.source;

import org.jspecify.annotations.NullMarked;
