/** Where a warehouse's bytes live, and the envelope of its metadata. */
@NullMarked
package dev.lockstep.table.internal.storage;

import org.jspecify.annotations.NullMarked;
