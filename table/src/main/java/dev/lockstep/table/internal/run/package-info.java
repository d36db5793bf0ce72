/** The write path: rows to blocks, blocks to sorted runs. */
@NullMarked
package dev.lockstep.table.internal.run;

import org.jspecify.annotations.NullMarked;
