/** What to merge, and when. */
@NullMarked
package dev.lockstep.compaction.internal.plan;

import org.jspecify.annotations.NullMarked;
