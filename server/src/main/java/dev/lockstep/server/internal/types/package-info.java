/** PostgreSQL's types, and their text and binary forms. */
@NullMarked
package dev.lockstep.server.internal.types;

import org.jspecify.annotations.NullMarked;
