/** The HTTP server, and what it asks of every request. */
@NullMarked
package dev.lockstep.server.internal.http;

import org.jspecify.annotations.NullMarked;
