package dev.lockstep.committer.internal.timeline;

import dev.lockstep.table.TableName;
import java.util.List;

/**
 * An instant that was announced, and may still be undecided.
 *
 * @param base the latest commit that its writer knew of
 * @param time when it was requested, in milliseconds since 1970
 * @param tables those that it changes, once it is inflight
 * @param files the data files that it created, once it is inflight
 */
public record OpenInstant(
    String id,
    Action action,
    Stage stage,
    WriterStep writer,
    long base,
    long time,
    List<TableName> tables,
    List<String> files) {

  /** How far an instant has come, short of completing. */
  public enum Stage {
    REQUESTED,
    INFLIGHT
  }

  public static OpenInstant request(String id, Action action, WriterStep writer, long base) {
    return new OpenInstant(
        id,
        action,
        Stage.REQUESTED,
        writer,
        base,
        System.currentTimeMillis(),
        List.of(),
        List.of());
  }

  public OpenInstant inflight(List<TableName> changed, List<String> created) {
    return new OpenInstant(id, action, Stage.INFLIGHT, writer, base, time, changed, created);
  }
}
