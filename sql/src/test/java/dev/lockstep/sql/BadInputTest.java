package dev.lockstep.sql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.committer.testing.Lakes;
import java.sql.SQLException;
import java.util.Locale;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BadInputTest extends SqlTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      quoteCharacter = '~',
      textBlock =
          """
          SELECT 9223372036854775807 + 1 # 22003
          SELECT CAST(2147483647 AS INT) * CAST(2 AS INT) # 22003
          SELECT -CAST(-9223372036854775807 - 1 AS BIGINT) # 22003
          SELECT ABS(CAST(-128 AS TINYINT)) # 22003
          SELECT SUM(n) FROM (VALUES (9223372036854775807), (1)) v (n) # 22003
          SELECT 1e308 * 10 # 22003
          SELECT CAST(300 AS TINYINT) # 22003
          SELECT CAST(1.5 AS INT) # ROUND
          SELECT CAST(123.45 AS DECIMAL(4, 2)) # 22003
          SELECT CAST('1e999999999' AS BIGINT) # 22003
          SELECT CAST('12x' AS INT) # 22018
          SELECT CAST('abcd' AS VARCHAR(3)) # 22001
          SELECT CAST('2026-02-30' AS DATE) # 22018
          SELECT CAST(TIMESTAMP '2026-01-01 00:00:00.123456' AS TIMESTAMP(3)) # FLOOR
          SELECT 1 / 0 # 22012
          SELECT (SELECT n FROM (VALUES (1), (2)) v (n)) # 21000
          SELECT * FROM nowhere # line 1, column 15
          SELECT 'open # line 1, column 8
          SELEC 1 # line 1, column 1
          SELECT ? # prepared statement
          SELECT REFLECT('java.lang.System', 'exit', 1) # 42000
          CREATE FUNCTION f AS 'java.lang.System' # Syntax error
          CREATE TABLE t (x RAW('java.lang.String', 'AAAA')) # no type 'RAW'
          CREATE EXTERNAL TABLE t USING jdbc LOCATION 'jdbc:calcite:model=inline:{}' # The URL must be
          CREATE EXTERNAL TABLE t USING jdbc LOCATION 'jdbc:postgresql://127.0.0.1:1/db?socketFactory=a.B' # The URL must be
          CREATE TABLE t (x INT UNIQUE) # PRIMARY KEY or CHECK
          CREATE TABLE t (x INT CHECK (y > 0)) # 'y'
          BEGIN ATOMIC SELECT 1; # has no END
          """)
  void isRefusedByName(String statement, String reason) throws Exception {
    assertThat(failure(statement)).contains(reason).doesNotContain("Exception", "XX000");
    assertThat(Lakes.timeline(lake)).isEmpty();
  }

  @Test
  void aSyntaxErrorHasItsLineAndColumn() throws SQLException {
    openWallets();
    String block =
        String.join(
            "\r\n",
            "BEGIN ATOMIC",
            "  DELETE FROM wallets;",
            "  UPDATE wallets SET cents = 1 +* 2;",
            "END");
    assertThat(failure(block)).contains("42000", "line 3, column 3");
    assertThat(query("SELECT COUNT(*) FROM wallets")).containsExactly("4");
  }

  @Test
  void textStaysText() throws SQLException {
    String text = "\"); System.exit(1); // \\u0022 */ ; END; ? --";
    assertThat(query("SELECT UPPER(LOWER('" + text + "')) AS \"a\"\"); b\""))
        .containsExactly(text.toUpperCase(Locale.ROOT));
  }

  @Test
  void aStatementThatIsNestedTooDeeplyFailsCleanly() {
    assertThat(failure("SELECT " + "1 + (".repeat(20_000) + "1" + ")".repeat(20_000)))
        .contains("too deeply");
  }
}
