/**
 * From a script's text to its statements. Queries and expressions stay tokens, for Calcite to
 * parse.
 */
@NullMarked
package dev.lockstep.sql.internal.text;

import org.jspecify.annotations.NullMarked;
