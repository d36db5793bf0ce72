/** Values as plain Java objects, and exact operations on them. */
@NullMarked
package dev.lockstep.sql.internal.value;

import org.jspecify.annotations.NullMarked;
