/** INSERT, UPDATE, DELETE and MERGE. */
@NullMarked
package dev.lockstep.sql.internal.change;

import org.jspecify.annotations.NullMarked;
