/** A session: its transactions, and the statements that it runs in them. */
@NullMarked
package dev.lockstep.sql.internal;

import org.jspecify.annotations.NullMarked;
