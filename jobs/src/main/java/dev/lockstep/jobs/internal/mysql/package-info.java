/** MySQL: its catalog, its DDL, and its binary log. */
@NullMarked
package dev.lockstep.jobs.internal.mysql;

import org.jspecify.annotations.NullMarked;
