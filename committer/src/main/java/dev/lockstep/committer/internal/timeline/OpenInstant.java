package dev.lockstep.committer.internal.timeline;

import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.storage.Host;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An instant that was announced, and may still be undecided.
 *
 * @param base the latest commit that its owner knew of
 * @param time when it was requested, in milliseconds since 1970
 * @param tables those that it changes, once it is inflight
 * @param files the data files that it creates, once it is inflight
 */
public record OpenInstant(
    String id,
    Action action,
    Stage stage,
    Owner owner,
    long base,
    long time,
    List<TableName> tables,
    List<String> files,
    Claim claim) {

  /** The runs that an instant will merge, and the tables that it will empty. Planners keep off. */
  public record Claim(List<RunId> runs, List<Integer> emptiedTables) {}

  /** How far an instant has come, short of completing. */
  public enum Stage {
    REQUESTED,
    INFLIGHT
  }

  /**
   * Who may complete an instant: a writer, which may take any time, or the holder of a lease.
   *
   * @param leaseEnd from when on anybody may roll it back
   */
  public record Owner(String label, @Nullable WriterStep writer, @Nullable Long leaseEnd) {}

  public static OpenInstant request(String id, Action action, WriterStep writer, long base) {
    return request(id, action, new Owner(writer.label(), writer, null), base);
  }

  /** One that no writer owns. It gets its lease when it is recorded. */
  public static OpenInstant leased(String id, Action action, String label, long base) {
    return request(id, action, new Owner(label, null, null), base);
  }

  private static OpenInstant request(String id, Action action, Owner owner, long base) {
    return new OpenInstant(
        id,
        action,
        Stage.REQUESTED,
        owner,
        base,
        Host.current().millis(),
        List.of(),
        List.of(),
        new Claim(List.of(), List.of()));
  }

  public OpenInstant claiming(Claim wanted) {
    return new OpenInstant(id, action, stage, owner, base, time, tables, files, wanted);
  }

  public OpenInstant leasedFor(Duration lease) {
    return new OpenInstant(
        id,
        action,
        stage,
        new Owner(owner.label, null, Host.current().millis() + lease.toMillis()),
        base,
        time,
        tables,
        files,
        claim);
  }

  public OpenInstant inflight(List<TableName> changed, List<String> created) {
    return new OpenInstant(id, action, Stage.INFLIGHT, owner, base, time, changed, created, claim);
  }

  public @Nullable WriterStep writer() {
    return owner.writer;
  }

  public boolean hasLapsed() {
    return owner.leaseEnd != null && owner.leaseEnd <= Host.current().millis();
  }
}
