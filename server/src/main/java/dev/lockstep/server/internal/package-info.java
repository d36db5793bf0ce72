/** {@code lockstep serve}: one process with an HTTP port and a SQL port. */
@NullMarked
package dev.lockstep.server.internal;

import org.jspecify.annotations.NullMarked;
