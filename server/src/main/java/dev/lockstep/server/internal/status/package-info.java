/** The state of pipelines and tables: as rows, as pages and as metrics. */
@NullMarked
package dev.lockstep.server.internal.status;

import org.jspecify.annotations.NullMarked;
