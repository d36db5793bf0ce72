/** What several benchmarks need. */
@NullMarked
package dev.lockstep.bench.shared;

import org.jspecify.annotations.NullMarked;
