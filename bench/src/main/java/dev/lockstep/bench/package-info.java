/** Benchmarks, each a program that prints its figures. */
@NullMarked
package dev.lockstep.bench;

import org.jspecify.annotations.NullMarked;
