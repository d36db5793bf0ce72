/**
 * What PostgreSQL's clients expect beyond Lockstep's SQL: settings, transaction rules and respelt
 * syntax.
 */
@NullMarked
package dev.lockstep.server.internal.dialect;

import org.jspecify.annotations.NullMarked;
