/** The read path: pruning, merging and verifying runs. */
@NullMarked
package dev.lockstep.table.internal.scan;

import org.jspecify.annotations.NullMarked;
