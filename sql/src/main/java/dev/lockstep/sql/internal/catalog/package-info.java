/** What names stand for, and the statements that define and describe them. */
@NullMarked
package dev.lockstep.sql.internal.catalog;

import org.jspecify.annotations.NullMarked;
