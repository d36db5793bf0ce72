/** A read-only catalog that speaks Iceberg's REST protocol. */
@NullMarked
package dev.lockstep.server.internal.catalog;

import org.jspecify.annotations.NullMarked;
