package dev.lockstep.source.internal.connector;

/** A value must be rescued, and the lake table has no column for that yet. */
public final class Unrescued extends RuntimeException {
  private static final long serialVersionUID = 1L;
}
