package dev.lockstep.sql.internal.query;

import dev.lockstep.committer.internal.read.VisibleTable;
import dev.lockstep.sql.internal.text.Name;
import dev.lockstep.sql.internal.text.Token;
import dev.lockstep.table.TableName;
import java.util.Iterator;
import java.util.List;
import java.util.function.Function;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** What a name in a FROM clause stands for. */
public sealed interface Source {
  RowType rowType();

  /**
   * A table of the warehouse.
   *
   * @param past whether it is read as of its own snapshot, and not as the statement's others are
   */
  record Stored(VisibleTable table, boolean past) implements Source {
    @Override
    public RowType rowType() {
      return table.definition().rowType();
    }
  }

  /**
   * A view.
   *
   * @param origins what its query calls each of its columns
   * @param schema that of its query's unqualified names
   */
  record View(
      TableName name, RowType rowType, List<String> origins, List<Token> query, String schema)
      implements Source {}

  /**
   * Rows that no snapshot holds still.
   *
   * @param refusal why a transaction may not read them; null if it may
   */
  record Outside(
      RowType rowType,
      Function<Execution, Iterator<@Nullable Object[]>> rows,
      @Nullable String refusal)
      implements Source {}

  /** Says what names stand for. */
  interface Finder {
    /** Whether a name may stand for something. This is quick, and refuses nothing. */
    boolean mayFind(Name name, String schema);

    /**
     * Finds a name that is in a schema unless it has its own.
     *
     * @param point a commit, tag or time to travel to
     * @param hinted whether it came with {@code allow_nontransactional_read}
     */
    Source find(Name name, String schema, @Nullable String point, boolean hinted);
  }
}
