package dev.lockstep.sql.internal.catalog;

import java.util.List;
import org.apache.calcite.sql.SqlOperator;

/** What a server adds to the sessions of its clients, and withholds from them. */
public interface Hosting {
  /** For a session in its user's own process. */
  Hosting EMBEDDED = new Hosting() {};

  /** External tables reach the files, variables and network of the process. */
  default boolean allowsExternalTables() {
    return true;
  }

  default List<CatalogView> catalogViews() {
    return InformationSchema.VIEWS;
  }

  default List<SqlOperator> functions(Catalog catalog) {
    return List.of();
  }

  /** Takes more bytes for a statement out of the memory that sessions share, or throws. */
  default void reserve(long bytes) {}
}
