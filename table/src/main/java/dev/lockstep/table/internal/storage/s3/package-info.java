/** Warehouses on S3, and on stores that speak its protocol. */
@NullMarked
package dev.lockstep.table.internal.storage.s3;

import org.jspecify.annotations.NullMarked;
