/** Maintenance as a whole: its options, and the loop that runs it in the background. */
@NullMarked
package dev.lockstep.compaction.internal;

import org.jspecify.annotations.NullMarked;
