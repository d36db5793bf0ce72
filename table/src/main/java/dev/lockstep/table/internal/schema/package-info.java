/** Columns with field ids, and the rules by which they evolve. */
@NullMarked
package dev.lockstep.table.internal.schema;

import org.jspecify.annotations.NullMarked;
