/** The demo, and the throwaway database that it runs on. */
@NullMarked
package dev.lockstep.jobs.internal.demo;

import org.jspecify.annotations.NullMarked;
