/** JDBC over a session, on Avatica. */
@NullMarked
package dev.lockstep.sql.internal.jdbc;

import org.jspecify.annotations.NullMarked;
