/** The sink of Flink CDC's own pipelines. Only they load these classes. */
@NullMarked
package dev.lockstep.sink.internal.cdc;

import org.jspecify.annotations.NullMarked;
