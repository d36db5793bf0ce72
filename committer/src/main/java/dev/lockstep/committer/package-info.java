/** Reading a warehouse, and checking a commit before it is published. */
@NullMarked
package dev.lockstep.committer;

import org.jspecify.annotations.NullMarked;
