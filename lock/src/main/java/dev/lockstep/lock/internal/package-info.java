/** Fair locks on ZooKeeper. They buy order and freedom from retries, never safety. */
@NullMarked
package dev.lockstep.lock.internal;

import org.jspecify.annotations.NullMarked;
