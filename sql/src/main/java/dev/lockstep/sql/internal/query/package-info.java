/** Plans queries with Calcite, and runs them. */
@NullMarked
package dev.lockstep.sql.internal.query;

import org.jspecify.annotations.NullMarked;
