package dev.lockstep.server.internal.pgcatalog;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.BiMap;
import com.google.common.collect.HashBiMap;
import com.google.common.hash.Hashing;
import dev.lockstep.sql.internal.catalog.Catalog;
import dev.lockstep.table.TableName;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Numbers for a catalog's schemas and tables. Each comes from its name, so that it holds from one
 * statement to the next.
 */
final class Oids {
  static final long PG_CATALOG = 11;
  static final long OWNER = 10;

  /** PostgreSQL keeps those below for itself. */
  private static final int FIRST = 16_384;

  private final BiMap<Object, Long> numbers = HashBiMap.create();

  Oids(Catalog catalog) {
    for (String schema : catalog.schemas()) {
      assign(schema);
      catalog.contents(schema).keySet().forEach(table -> assign(new TableName(schema, table)));
    }
  }

  long of(Object name) {
    return requireNonNull(numbers.get(name));
  }

  /** The number of a table's primary key, as an index and as a constraint. */
  static long ofKey(long table) {
    return table + 1;
  }

  /** The table that has a number, or whose key has it. */
  Optional<TableName> table(@Nullable Object oid) {
    return oid instanceof Long number
            && numbers.inverse().get(number & ~1) instanceof TableName name
        ? Optional.of(name)
        : Optional.empty();
  }

  private void assign(Object name) {
    long number =
        FIRST + 2L * (Hashing.murmur3_32_fixed().hashUnencodedChars(name.toString()).asInt() >>> 3);
    while (numbers.containsValue(number)) {
      number += 2;
    }
    numbers.put(name, number);
  }
}
