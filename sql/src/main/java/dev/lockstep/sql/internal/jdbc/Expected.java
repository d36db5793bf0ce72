package dev.lockstep.sql.internal.jdbc;

import dev.lockstep.sql.internal.text.Command;
import dev.lockstep.sql.internal.value.SqlError;

/** The kind of result that a JDBC method returns. It is checked before any statement runs. */
enum Expected {
  ROWS,
  COUNT,
  EITHER;

  void check(Command last) {
    if (this == ROWS && !last.givesRows()) {
      throw new SqlError(
          "07005", "The statement gives no rows, and was not run. Use executeUpdate or execute.");
    }
    if (this == COUNT && last.givesRows()) {
      throw new SqlError(
          "07003", "The statement gives rows, and was not run. Use executeQuery or execute.");
    }
  }
}
