package dev.lockstep.committer.internal.timeline;

import java.util.List;

/**
 * One entry of the timeline.
 *
 * @param number counts from 1 without gaps, and orders everything
 * @param id random, so that two attempts at one number can be told apart
 * @param parent the id of the commit before, or of the warehouse
 * @param time in milliseconds since 1970, never before the parent's
 */
public record Commit(long number, String id, String parent, long time, List<Completion> instants) {
  /** What it does to a table, without what a hold hides. */
  public List<Operation> visibleOperationsOn(int table) {
    return instants.stream()
        .flatMap(instant -> instant.visibleOperations().stream())
        .filter(operation -> operation.table() == table)
        .toList();
  }
}
