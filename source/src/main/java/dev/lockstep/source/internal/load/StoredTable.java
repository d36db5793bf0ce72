package dev.lockstep.source.internal.load;

import dev.lockstep.source.internal.connector.Scope;
import dev.lockstep.source.internal.connector.Session;
import dev.lockstep.source.internal.transform.Replica;
import dev.lockstep.source.internal.transform.Shaping;
import dev.lockstep.source.internal.transform.Shard;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.config.Count;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What the lake stores of one source table, with each of its lake tables.
 *
 * @param reason why it is not live, with the cure if it has stopped
 * @param replaced the lake tables whose rows its next load replaces; it joins those of the others
 * @param replica absent while it waits for a load by a new mapping
 * @param earlier the replica with which it was last released, while it is loaded again
 * @param load absent from its release on
 * @param scopes those whose rows have yet to be replaced
 * @param rescued by column number, how many values were rescued since its last load began
 * @param renames see {@link Shaping}
 * @param serial that of the {@link Journal} when it was stored. A lake table that the sink refuses
 *     keeps an older state than the others.
 */
public record StoredTable(
    TableName name,
    Phase phase,
    String reason,
    Set<Flag> flags,
    List<TableName> replaced,
    @Nullable Replica replica,
    @Nullable Replica earlier,
    @Nullable Progress load,
    List<Scope> scopes,
    Map<Integer, Long> rescued,
    Map<String, List<String>> renames,
    long serial) {

  /** What else holds for a table. */
  public enum Flag {
    /** A load was found needed, and has yet to be released. */
    LOADING,
    /** It is released in one commit with the other tables that have this flag. */
    TOGETHER,
    /** Some of its rows may be newer than the log has got. */
    AHEAD,
    /**
     * Its copy is of one state, since ranges would show a withheld key, or cannot follow what a
     * foreign key has done.
     */
    ONE_STATE,
    /** Some of its changes wait on local disk, and are lost with this attempt. */
    SPOOLED,
    /** It must have a {@link Reconciliation} before its release. */
    UNRECONCILED,
    /**
     * A user has asked for a load. It follows the log until that begins, so that its history misses
     * nothing.
     */
    ASKED,
    /** The source has dropped it. It leaves once its rows are deleted. */
    GONE,
    /** It has stopped where the pipeline's {@code schema.change.behavior} rules a load out. */
    RULED_OUT,
    /** It has stopped, and only a user's request loads it again. */
    NEEDS_REQUEST
  }

  /**
   * How far a load has come.
   *
   * @param start it takes the log's transactions after this position
   * @param frozen the state that is copied, if it is only one
   * @param after the key up to which all rows have been copied
   */
  public record Progress(
      String start,
      Session.Size size,
      @Nullable String frozen,
      List<String> after,
      long rows,
      boolean complete) {}

  /** What a user should know of the table although it is followed, each a sentence. */
  public List<String> remarks() {
    if (replica == null) {
      return List.of();
    }
    List<String> remarks = new ArrayList<>(replica.mapping().remarks(replica.table()));
    long count = rescued.values().stream().mapToLong(Long::longValue).sum();
    if (count > 0) {
      remarks.add(
          "%s had %s rescued into %s.".formatted(name, Count.of(count, "value"), Replica.RESCUED));
    }
    return remarks;
  }

  public String encode() {
    return Journal.encode(this);
  }

  /** By target, those that are stored with a lake table. */
  public static Map<TableName, StoredTable> decodeAll(TableName lakeTable, String text) {
    StoredShards merged = StoredShards.decode(text).orElse(null);
    if (merged == null) {
      return Map.of(lakeTable, Journal.decode(text, StoredTable.class));
    }
    Map<TableName, StoredTable> shards = new TreeMap<>();
    for (StoredShards.Member member : merged.shards()) {
      if (member.state() != null) {
        shards.put(
            Shard.alias(lakeTable, member.source()),
            Journal.decode(member.state(), StoredTable.class));
      }
    }
    return shards;
  }
}
