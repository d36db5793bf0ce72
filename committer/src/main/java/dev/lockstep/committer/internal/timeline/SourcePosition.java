package dev.lockstep.committer.internal.timeline;

/**
 * How far a source's log had been read.
 *
 * @param position in the source's own notation
 * @param time when the source committed there, in milliseconds since 1970
 */
public record SourcePosition(String position, long time) {}
