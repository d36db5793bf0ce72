/** Snapshots, history and verification. */
@NullMarked
package dev.lockstep.committer.internal.read;

import org.jspecify.annotations.NullMarked;
