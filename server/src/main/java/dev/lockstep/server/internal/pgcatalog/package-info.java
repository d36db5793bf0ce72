/** As much of {@code pg_catalog} as clients need to list tables and columns. */
@NullMarked
package dev.lockstep.server.internal.pgcatalog;

import org.jspecify.annotations.NullMarked;
