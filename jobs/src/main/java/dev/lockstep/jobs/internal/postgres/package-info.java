/** Talking to PostgreSQL: its catalog, its values, its tables and its log. */
@NullMarked
package dev.lockstep.jobs.internal.postgres;

import org.jspecify.annotations.NullMarked;
