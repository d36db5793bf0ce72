/** What a pipeline asks of any database that it reads. */
@NullMarked
package dev.lockstep.jobs.internal.database;

import org.jspecify.annotations.NullMarked;
