/** A table's mirror in Delta's format. */
@NullMarked
package dev.lockstep.mirror.internal.delta;

import org.jspecify.annotations.NullMarked;
