/** What a mirror is to show, and what every format must do to show it. */
@NullMarked
package dev.lockstep.mirror.internal.image;

import org.jspecify.annotations.NullMarked;
