package dev.lockstep.jobs.internal.database;

import dev.lockstep.table.TableName;
import java.io.IOException;
import java.sql.SQLException;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a {@link ChangeLog} reports to. */
public interface Subscriber {
  /** The tables that follow the log. One that is being copied does not. */
  List<Followed> tables();

  /** Null unless the table follows the log. */
  @Nullable Followed table(TableName name);

  /** A selected table exists. If it is new, it gets loaded. */
  void found(TableName name) throws IOException;

  /** Keeps readers at the last checkpoint until the log has passed all that has happened by now. */
  void pause() throws IOException;

  /** Reads a row as the source has it now. */
  interface Lookup {
    /** Null if it has gone. */
    byte @Nullable [] @Nullable [] read(int[] positions) throws SQLException, IOException;
  }

  /** One table. Its rows and DDL are only for transactions that it {@link #takes}. */
  interface Followed {
    SourceTable table();

    /** Whether the current transaction is news to it. */
    boolean takes();

    /** False while the log is mending its load. */
    boolean isLive();

    void insert(byte[] @Nullable [] row) throws IOException;

    /**
     * An update.
     *
     * @param before null if the key is the same
     * @param omitted the positions of values that are the same as before, and in neither row
     */
    void update(
        byte @Nullable [] @Nullable [] before, byte[] @Nullable [] after, @Nullable BitSet omitted)
        throws IOException;

    /**
     * An update that changed a row's key, and left out values that the lake needs. Another writer
     * has them, so the row is read from the source, and the log mends it as it does a load.
     */
    void move(byte[] @Nullable [] before, Lookup current) throws SQLException, IOException;

    /** Whether the lake has any of the columns at these positions. */
    boolean copiesAny(BitSet positions);

    void delete(byte[] @Nullable [] row) throws IOException;

    void truncate() throws IOException;

    /**
     * The table has a new description, under which its rows have the values that they had.
     *
     * @param initial by number, the cell that an added column has in them, unless that is null
     */
    void alter(SourceTable next, Map<Integer, byte[]> initial) throws IOException;

    void drop() throws IOException;

    /** Its rows have changed in a way that the log does not show. The reason follows its name. */
    void reload(String reason) throws IOException;
  }
}
