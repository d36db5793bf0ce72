/** The commands, and how they print. */
@NullMarked
package dev.lockstep.jobs.internal.cli;

import org.jspecify.annotations.NullMarked;
