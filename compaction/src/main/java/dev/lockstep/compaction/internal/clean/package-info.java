/** Expiring commits, and deleting what nobody needs. */
@NullMarked
package dev.lockstep.compaction.internal.clean;

import org.jspecify.annotations.NullMarked;
