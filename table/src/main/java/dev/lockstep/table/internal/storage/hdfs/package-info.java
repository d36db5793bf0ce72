/** Warehouses on HDFS. Nothing else knows Hadoop, which the user's class path supplies. */
@NullMarked
package dev.lockstep.table.internal.storage.hdfs;

import org.jspecify.annotations.NullMarked;
