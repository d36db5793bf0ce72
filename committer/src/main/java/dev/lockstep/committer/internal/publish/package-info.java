/** How an instant becomes a commit, or is rolled back. */
@NullMarked
package dev.lockstep.committer.internal.publish;

import org.jspecify.annotations.NullMarked;
