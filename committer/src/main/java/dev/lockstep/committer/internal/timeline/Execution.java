package dev.lockstep.committer.internal.timeline;

import java.util.List;

/**
 * The tasks that staged an ingest. Its commit proves that other attempts of the same job, if they
 * began before it, can never publish again.
 *
 * @param graph the id that its job graph gave its files
 * @param base the latest commit when its instant was requested
 * @param attempts the ids of the writer tasks that fed it
 */
public record Execution(String graph, long base, List<String> attempts) {}
