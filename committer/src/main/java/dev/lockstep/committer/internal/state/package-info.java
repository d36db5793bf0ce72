/** What the commits add up to, and how that is folded. */
@NullMarked
package dev.lockstep.committer.internal.state;

import org.jspecify.annotations.NullMarked;
