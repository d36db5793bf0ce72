/** The words that users describe and read tables with. */
@NullMarked
package dev.lockstep.table;

import org.jspecify.annotations.NullMarked;
