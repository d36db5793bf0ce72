/** Merging runs and masking them. */
@NullMarked
package dev.lockstep.compaction.internal.merge;

import org.jspecify.annotations.NullMarked;
