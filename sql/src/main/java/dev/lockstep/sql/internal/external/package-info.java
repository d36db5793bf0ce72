/** Reads data from outside the warehouse. */
@NullMarked
package dev.lockstep.sql.internal.external;

import org.jspecify.annotations.NullMarked;
