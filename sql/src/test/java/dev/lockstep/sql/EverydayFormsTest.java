package dev.lockstep.sql;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.SQLException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The forms that users of PostgreSQL type every day. The answers are PostgreSQL's. */
class EverydayFormsTest extends SqlTest {
  @BeforeEach
  void fill() throws SQLException {
    sql(
        """
        CREATE TABLE a (id INT PRIMARY KEY, qty INT, dt DATE, ts TIMESTAMP);
        INSERT INTO a VALUES (1, 7, '2024-01-31', '2024-01-31 10:00:30.123456'), (2, NULL, NULL, NULL),
          (3, 2, '2024-03-01', '2024-03-31 10:00:00'), (4, 3, '2024-03-02', '2024-03-31 11:00:00');
        """);
  }

  @Test
  void timesAreCutMovedAndFormatted() {
    answers(
        """
        SELECT DATE_TRUNC('month', ts)::text, date_trunc('Milliseconds', ts)::text, date_trunc('week', dt)::text FROM a WHERE id = 1 => 2024-01-01 00:00:00|2024-01-31 10:00:30.123|2024-01-29 00:00:00
        SELECT date_trunc('month', dt)::date, count(*) FROM a GROUP BY date_trunc('month', dt) ORDER BY 1 => 2024-01-01|1;2024-03-01|2;null|1
        SELECT dt + 1, 30 + dt, dt - qty, dt - DATE '2023-12-31' FROM a WHERE id < 3 ORDER BY id => 2024-02-01|2024-03-01|2024-01-24|31;null|null|null|null
        SELECT dt + 1 FROM a WHERE dt + 1 > DATE '2024-03-02' GROUP BY dt + 1 => 2024-03-03
        SELECT EXTRACT(EPOCH FROM ts - dt) = 36030.123456, ts - dt > INTERVAL '10 hours' FROM a WHERE id = 1 => true|true
        SELECT dt + INTERVAL '1 day', dt + INTERVAL '1 year 1 month', (ts - INTERVAL '1 week 90 mins')::text FROM a WHERE id = 1 => 2024-02-01|2025-02-28|2024-01-24 08:30:30.123456
        SELECT INTERVAL '1 month 1 day' => error not both
        SELECT INTERVAL '1 fortnight' => error unknown unit
        SELECT (ts AT TIME ZONE 'Europe/Berlin')::text, (ts AT TIME ZONE 'UTC' AT TIME ZONE 'Asia/Tokyo')::text FROM a WHERE id = 1 => 2024-01-31 09:00:30.123456Z|2024-01-31 19:00:30.123456
        SELECT ts AT TIME ZONE 'Mars' FROM a => error Mars
        SELECT TO_CHAR(ts, 'YYYY-MM-DD HH24:MI:SS.US'), to_char(dt, 'Dy DD Mon') FROM a WHERE id = 1 => 2024-01-31 10:00:30.123456|Wed 31 Jan
        SELECT TO_DATE('31.01.2024', 'DD.MM.YYYY'), TO_TIMESTAMP('2024-01-31 10', 'YYYY-MM-DD HH24')::text => 2024-01-31|2024-01-31 10:00:00Z
        SELECT TO_DATE('30.02.2024', 'DD.MM.YYYY') => error no time of the format
        """);
  }

  @Test
  void textIsCountedInCharacters() {
    answers(
        """
        SELECT SUBSTR('a😀cd', 2, 2), substr('abc', 2), LEFT('😀bc', 1), left('abc', -1), RIGHT('ab😀', 1), right('abc', -1), right('abc', 9) => 😀c|bc|😀|ab|😀|bc|abc
        SELECT LPAD('😀', 4, 'xy'), RPAD('a', 3) || '.', lpad('abc', 2), lpad('a', 3, ''), lpad(NULL, 2), lpad(id::text, 3, '0') FROM a WHERE id = 1 => xyx😀|a  .|ab|a|null|001
        SELECT CONCAT_WS('-', id, qty, 'x'), concat_ws(NULL, 'a') FROM a WHERE id = 2 => 2-x|null
        SELECT lpad('a', 2000000000) => error memory
        SELECT E'a\\\\b\\'c', '1'::int4 + '2'::int8, 'abc' !~ '^b' => a\\b'c|3|true
        """);
  }

  @Test
  void windowsAndPercentiles() {
    answers(
        """
        SELECT NTILE(3) OVER w, PERCENT_RANK() OVER w = (id - 1) / 3e0, CUME_DIST() OVER w, NTH_VALUE(qty, 3) OVER w FROM a WINDOW w AS (ORDER BY id) ORDER BY id => 1|true|0.25|null;1|true|0.5|null;2|true|0.75|2;3|true|1.0|2
        SELECT sum(id) OVER (ORDER BY qty RANGE BETWEEN 1 PRECEDING AND 4 FOLLOWING) FROM a ORDER BY id => 1;2;7;8
        SELECT sum(id) OVER (ORDER BY qty DESC RANGE 1 PRECEDING) FROM a ORDER BY id => 1;2;7;4
        SELECT count(*) OVER (ORDER BY dt RANGE INTERVAL '1' DAY PRECEDING) FROM a ORDER BY id => 1;1;1;2
        SELECT count(*) FILTER (WHERE qty > 2) OVER (ORDER BY id), sum(id) FILTER (WHERE id > 1) OVER (ORDER BY id) FROM a ORDER BY id => 1|null;1|2;1|5;2|9
        SELECT PERCENTILE_CONT(0.75) WITHIN GROUP (ORDER BY qty), percentile_cont(0.25) WITHIN GROUP (ORDER BY id DESC), PERCENTILE_DISC(0.5) WITHIN GROUP (ORDER BY id) FROM a => 5.0|3.25|2
        """);
  }

  @Test
  void aChangeJoinsOtherTables() throws SQLException {
    sql(
        "CREATE TABLE b (id INT, n INT); INSERT INTO b VALUES (1, 10), (3, 30), (3, 30), (4, 1),"
            + " (4, 2)");
    sql(
        "UPDATE a SET qty = n + other.qty FROM b, a other WHERE b.id = a.id AND other.id = a.id AND"
            + " n > 5");
    assertThat(failure("UPDATE a x SET qty = n FROM b WHERE b.id = x.id")).contains("21000", "(4)");
    sql(
        "DELETE FROM a USING b WHERE a.id = b.id AND n < 5; UPDATE a SET qty = CASE WHEN qty IS"
            + " DISTINCT FROM 17 THEN qty END");
    assertThat(query("SELECT id, qty FROM a ORDER BY id"))
        .containsExactly("1|null", "2|null", "3|32");
  }

  @Test
  void anInsertMeetsRowsThatExist() throws SQLException {
    answers(
        """
        INSERT INTO a (id, qty) VALUES (1, 0), (5, 5), (5, 6) ON CONFLICT DO NOTHING RETURNING id, qty => 5|5
        INSERT INTO a AS old (id, qty) VALUES (1, 1), (3, 1), (6, 1) ON CONFLICT (id) DO UPDATE SET qty = old.qty + EXCLUDED.qty WHERE old.qty > 2 RETURNING id, old.qty => 1|8;6|1
        INSERT INTO a (id, qty) SELECT id, 9 FROM a WHERE id = 2 ON CONFLICT (id) DO UPDATE SET qty = excluded.qty RETURNING * => 2|9|null|null
        INSERT INTO a (id) VALUES (7), (7) ON CONFLICT (id) DO UPDATE SET qty = 1 => error 21000
        INSERT INTO a (id) VALUES (7) ON CONFLICT (qty) DO NOTHING => error Only the primary key
        UPDATE a SET qty = -qty WHERE id = 3 RETURNING qty * 2 AS twice => -4
        DELETE FROM a WHERE id = 4 RETURNING qty => 3
        DELETE FROM a WHERE id = 5 RETURNING 1 / 0 => error 22012
        SELECT id, qty FROM a ORDER BY id FOR UPDATE => 1|8;2|9;3|-2;5|5;6|1
        """);
  }

  @Test
  void aNewColumnsDefaultFillsTheOldRows() throws SQLException {
    sql(
        "ALTER TABLE a ADD COLUMN state STRING NOT NULL DEFAULT 'new'; ALTER TABLE a ADD price"
            + " DECIMAL(5, 2) DEFAULT 1 + 0.5");
    sql("INSERT INTO a (id) VALUES (5); UPDATE a SET state = 'old', price = NULL WHERE id = 1");
    answers(
        """
        SELECT state, price, count(*) FROM a GROUP BY 1, 2 ORDER BY 1 => new|1.50|4;old|null|1
        SELECT count(*) FROM a WHERE state = 'new' AND price > 1 => 4
        ALTER TABLE a ADD r DOUBLE DEFAULT rand() => error cannot be random
        ALTER TABLE a ADD n INT NOT NULL DEFAULT NULL => error NOT NULL
        """);
  }

  @Test
  void theInformationSchemaListsTablesColumnsAndKeys() throws SQLException {
    sql(
        "CREATE VIEW v AS SELECT id FROM a; CREATE TABLE c (x VARCHAR(5), y DECIMAL(7, 2) DEFAULT"
            + " 1, PRIMARY KEY (y, x))");
    answers(
        """
        SELECT table_name, table_type FROM information_schema.tables WHERE table_schema = 'default' => a|BASE TABLE;c|BASE TABLE;v|VIEW
        SELECT column_name, data_type, character_maximum_length, numeric_scale, column_default, is_nullable FROM INFORMATION_SCHEMA.COLUMNS WHERE table_name = 'c' => x|VARCHAR|5|null|null|NO;y|DECIMAL|null|2|1|NO
        SELECT column_name FROM information_schema.table_constraints JOIN information_schema.key_column_usage k USING (constraint_name) WHERE k.table_name = 'c' ORDER BY ordinal_position => y;x
        """);
  }

  @Test
  void explainShowsHowTablesAreReadAndRunsNothing() throws SQLException {
    assertThat(
            query(
                "EXPLAIN SELECT y.qty, count(*) FROM a x LEFT JOIN a y ON y.id = x.qty WHERE x.dt >"
                    + " '2024-02-01' GROUP BY 1 ORDER BY 2 LIMIT 1"))
        .containsExactly(
            "Sort and limit",
            "  Aggregate",
            "    Left join: looks up the first input for each row of the second",
            "      Look up default.a by key",
            "      Scan default.a for [qty, dt], pruned by [dt]");
    assertThat(query("EXPLAIN DELETE FROM a WHERE id = 1"))
        .containsExactly("Look up default.a by key");
    assertThat(query("SELECT count(*) FROM a")).containsExactly("4");
  }
}
