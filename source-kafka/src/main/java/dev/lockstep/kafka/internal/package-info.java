/** Debezium's topics in Kafka: their JSON, and the source's transactions put together again. */
@NullMarked
package dev.lockstep.kafka.internal;

import org.jspecify.annotations.NullMarked;
