/** The pipeline beside its database, and beside Flink CDC into Paimon. */
@NullMarked
package dev.lockstep.bench.feed;

import org.jspecify.annotations.NullMarked;
