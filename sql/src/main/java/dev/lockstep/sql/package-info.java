/** SQL transactions on a warehouse, through JDBC. */
@NullMarked
package dev.lockstep.sql;

import org.jspecify.annotations.NullMarked;
