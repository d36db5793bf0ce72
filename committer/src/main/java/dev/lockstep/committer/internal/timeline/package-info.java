/** What the timeline stores: commits, and the instants that are still open. */
@NullMarked
package dev.lockstep.committer.internal.timeline;

import org.jspecify.annotations.NullMarked;
