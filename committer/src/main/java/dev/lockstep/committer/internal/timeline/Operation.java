package dev.lockstep.committer.internal.timeline;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.parquet.DataFile;
import dev.lockstep.table.internal.run.Run;
import dev.lockstep.table.internal.scan.StoredFilter;
import dev.lockstep.table.internal.schema.Alteration;
import dev.lockstep.table.internal.schema.Field;
import dev.lockstep.table.internal.schema.Schema;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * One change to one table. While an instant's writer holds the table, its define, append and
 * truncate change the hold and not what readers see.
 */
@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "op")
@JsonSubTypes({
  @JsonSubTypes.Type(value = Operation.Reserve.class, name = "reserve"),
  @JsonSubTypes.Type(value = Operation.Define.class, name = "define"),
  @JsonSubTypes.Type(value = Operation.Alter.class, name = "alter"),
  @JsonSubTypes.Type(value = Operation.Rename.class, name = "rename"),
  @JsonSubTypes.Type(value = Operation.Drop.class, name = "drop"),
  @JsonSubTypes.Type(value = Operation.Overwrite.class, name = "overwrite"),
  @JsonSubTypes.Type(value = Operation.Remove.class, name = "remove"),
  @JsonSubTypes.Type(value = Operation.Append.class, name = "append"),
  @JsonSubTypes.Type(value = Operation.Preload.class, name = "preload"),
  @JsonSubTypes.Type(value = Operation.Note.class, name = "note"),
  @JsonSubTypes.Type(value = Operation.Merge.class, name = "merge"),
  @JsonSubTypes.Type(value = Operation.Keep.class, name = "keep"),
  @JsonSubTypes.Type(value = Operation.Forget.class, name = "forget"),
  @JsonSubTypes.Type(value = Operation.Truncate.class, name = "truncate"),
  @JsonSubTypes.Type(value = Operation.Hold.class, name = "hold"),
  @JsonSubTypes.Type(value = Operation.Supersede.class, name = "supersede"),
  @JsonSubTypes.Type(value = Operation.Release.class, name = "release"),
  @JsonSubTypes.Type(value = Operation.Abandon.class, name = "abandon")
})
public sealed interface Operation {
  /** The table's id. */
  int table();

  /** The runs that it adds. */
  default List<Run> runs() {
    return List.of();
  }

  /** The data files that some operations add. */
  static List<DataFile> filesOf(List<Operation> operations) {
    return operations.stream()
        .flatMap(operation -> operation.runs().stream())
        .flatMap(run -> run.files().stream())
        .toList();
  }

  /** The ids of the tables that a writer has on hold after some of its operations. */
  static List<Integer> holdsAfter(List<Integer> before, List<Operation> operations) {
    Set<Integer> held = new TreeSet<>(before);
    operations.forEach(operation -> operation.updateHolds(held));
    return List.copyOf(held);
  }

  /** Adds its table to the ids of those that its writer has on hold, or takes it out. */
  default void updateHolds(Set<Integer> held) {
    if (this instanceof Hold) {
      held.add(table());
    } else if (this instanceof Release || this instanceof Abandon) {
      held.remove(table());
    }
  }

  /** Fixes a table's id and folder, and the ids and physical names of more fields. */
  record Reserve(int table, TableName name, String folder, List<Field> fields)
      implements Operation {}

  /**
   * Creates the table or sets its schema. When staged, the schema is that of the writer's next
   * runs; when committed, it has been merged with the table's.
   */
  record Define(int table, Schema schema) implements Operation {}

  /** Changes columns, and may drop and rename them. A commit records the schema that results. */
  record Alter(int table, Alteration alteration) implements Operation {}

  /** Gives the table a name, also after it was dropped. */
  record Rename(int table, TableName name) implements Operation {}

  /**
   * Takes the table out of sight, with all its rows.
   *
   * @param freesName whether that is for good; else its writer may define it again
   */
  record Drop(int table, boolean freesName) implements Operation {}

  /**
   * Empties the partitions that are listed, and those that match if there are filters. It is only
   * staged: a commit records which runs it {@linkplain Remove removes}.
   */
  record Overwrite(int table, List<String> partitions, List<StoredFilter> matching)
      implements Operation {}

  /** Removes all runs of some partitions. */
  record Remove(int table, List<RunId> removed) implements Operation {}

  /** Adds runs, each later than all before it. */
  record Append(int table, List<Run> runs) implements Operation {}

  /**
   * Adds runs of copied rows to the writer's hold, before all that it has.
   *
   * @param writtenAs their schema; only staged
   */
  record Preload(int table, @Nullable Schema writtenAs, List<Run> runs) implements Operation {}

  /**
   * Stores what the writer needs in order to go on with the table. Readers see nothing of it.
   *
   * @param name the table's, as the writer knows it
   * @param schema the fields that the writer means by its columns
   * @param state that of the writer's source; absent once it has given the table up
   */
  record Note(int table, TableName name, Schema schema, @Nullable String state)
      implements Operation {}

  /**
   * Puts runs in the place of neighbouring runs that read the same.
   *
   * @param hold the writer under whose hold they are; empty if they are visible
   */
  record Merge(int table, String hold, List<RunId> inputs, List<Run> runs) implements Operation {}

  /**
   * A name for a commit. The cleaner makes tags of its own, for tables that were dropped, truncated
   * or replaced.
   *
   * @param time that of the commit or, in a tag of the cleaner's, that of the next
   * @param since only in a tag of the cleaner's: from when on the table had been as it is kept
   */
  record Tag(String name, long commit, long time, @Nullable Moment since) {}

  /** Keeps what the table was at a tag's commit. */
  record Keep(int table, Tag tag, TableName name, Schema schema, List<Run> runs)
      implements Operation {}

  record Forget(int table, String tag) implements Operation {}

  record Truncate(int table) implements Operation {}

  /**
   * Starts to hide the writer's changes. At release they replace the table's rows, or join them.
   * One that replaces discards what an earlier hold had gathered.
   */
  record Hold(int table, boolean replaces) implements Operation {}

  /**
   * Says whether the writer's hold replaces the partitions whose encoding begins with a prefix.
   * When staged, it also discards what the writer has in them, which a commit records as a {@link
   * Remove}.
   */
  record Supersede(int table, String prefix, boolean replaces) implements Operation {
    public boolean covers(Run run) {
      return run.bucket().partition().startsWith(prefix);
    }
  }

  /** Reveals what the writer's hold gathered. A commit records the schema that results. */
  record Release(int table, @Nullable Schema schema) implements Operation {}

  /** Discards the hold of a writer that was fenced, or that has given the table up. */
  record Abandon(int table, String writer) implements Operation {
    /** As a writer stages it. A commit records the writer's id. */
    public static Abandon own(int table) {
      return new Abandon(table, "");
    }
  }
}
