/** Typed options, and their validation. */
@NullMarked
package dev.lockstep.table.internal.config;

import org.jspecify.annotations.NullMarked;
