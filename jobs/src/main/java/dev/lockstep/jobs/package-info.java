/** The command line's entry point. */
@NullMarked
package dev.lockstep.jobs;

import org.jspecify.annotations.NullMarked;
