/** Lockstep beside its peers, through the same Flink SQL. */
@NullMarked
package dev.lockstep.bench.speed;

import org.jspecify.annotations.NullMarked;
