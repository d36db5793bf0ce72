/** PostgreSQL's wire protocol: connections, messages and portals. */
@NullMarked
package dev.lockstep.server.internal.wire;

import org.jspecify.annotations.NullMarked;
