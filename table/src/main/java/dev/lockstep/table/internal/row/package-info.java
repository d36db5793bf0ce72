/** Binary rows and the frozen encoding of keys. */
@NullMarked
package dev.lockstep.table.internal.row;

import org.jspecify.annotations.NullMarked;
