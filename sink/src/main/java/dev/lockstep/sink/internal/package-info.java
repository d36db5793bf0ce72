/** The sink's topology: routers, a shuffle, writers, one aggregator, and a committer. */
@NullMarked
package dev.lockstep.sink.internal;

import org.jspecify.annotations.NullMarked;
