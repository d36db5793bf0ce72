/** Keeps Iceberg and Delta metadata over the warehouse's own files. */
@NullMarked
package dev.lockstep.mirror.internal;

import org.jspecify.annotations.NullMarked;
