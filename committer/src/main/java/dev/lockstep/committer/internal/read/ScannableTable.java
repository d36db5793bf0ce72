package dev.lockstep.committer.internal.read;

import dev.lockstep.committer.Scan;
import dev.lockstep.committer.Table;
import dev.lockstep.table.Filter;
import dev.lockstep.table.RowReader;
import dev.lockstep.table.TableDefinition;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;

/** A table whose scans, however they are narrowed, end in one function. */
public record ScannableTable(TableDefinition definition, Opener opener) implements Table {
  /** Starts to read some columns of the rows that match all filters. */
  public interface Opener {
    RowReader open(List<String> columns, List<Filter> filters) throws IOException;
  }

  @Override
  public Scan scan() {
    return new Narrowed(opener, definition.rowType().getFieldNames(), List.of());
  }

  private record Narrowed(Opener opener, List<String> columns, List<Filter> filters)
      implements Scan {
    @Override
    public Scan select(String... chosen) {
      return new Narrowed(opener, List.of(chosen), filters);
    }

    @Override
    public Scan where(Filter filter) {
      return new Narrowed(
          opener, columns, Stream.concat(filters.stream(), Stream.of(filter)).toList());
    }

    @Override
    public RowReader open() throws IOException {
      return opener.open(columns, filters);
    }
  }
}
