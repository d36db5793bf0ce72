/** Who may use a server, and within which limits. */
@NullMarked
package dev.lockstep.server.internal.access;

import org.jspecify.annotations.NullMarked;
