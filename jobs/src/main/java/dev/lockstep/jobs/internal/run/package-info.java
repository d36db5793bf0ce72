/** Running a pipeline on an embedded Flink. */
@NullMarked
package dev.lockstep.jobs.internal.run;

import org.jspecify.annotations.NullMarked;
