/** Transactions: their reads, their writes, and their shared commits. */
@NullMarked
package dev.lockstep.committer.internal.transaction;

import org.jspecify.annotations.NullMarked;
