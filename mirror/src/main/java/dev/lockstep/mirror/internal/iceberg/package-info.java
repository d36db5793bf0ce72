/** A table's mirror in Iceberg's format, and its copy in a catalog. */
@NullMarked
package dev.lockstep.mirror.internal.iceberg;

import org.jspecify.annotations.NullMarked;
