/** How writers get along: the options, the locks, and the conflict rules. */
@NullMarked
package dev.lockstep.committer.internal.concurrency;

import org.jspecify.annotations.NullMarked;
