package dev.lockstep.sql;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.SQLException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Queries and their answers, which are PostgreSQL's unless the manual says that they differ. */
class AnswerTest extends SqlTest {
  @BeforeEach
  void fill() throws SQLException {
    sql(
        """
        CREATE TABLE a (id INT PRIMARY KEY, qty INT, price DECIMAL(10, 2), s STRING, dt DATE, ts TIMESTAMP);
        INSERT INTO a VALUES (1, 7, 9.99, 'x', '2024-01-31', '2024-01-31 10:00:30.25'),
          (2, NULL, 0.50, 'y', NULL, NULL), (3, 2, 99.50, NULL, '2024-03-01', '2024-03-31 10:00:00');
        """);
  }

  @Test
  void aDoubleColonCastsOnlyItsOperand() throws SQLException {
    answers(
        """
        SELECT 7 / 2::float, 10 - 2::int * 3, 1 + '2'::int::bigint, -qty::bigint + 1 FROM a WHERE id = 1 => 3.5|4|3|-6
        SELECT count(*) / sum(id)::double precision, 1 + count(*) FILTER (WHERE id > 1)::int FROM a => 0.5|3
        SELECT id FROM a WHERE dt = '2024-01-31'::date AND id > 0 => 1
        SELECT 'n' || (1 + 2)::text, 7 / CASE WHEN true THEN 2 END::decimal(3, 1) = 3.5, 1 + ARRAY['4'][1]::int => n3|true|5
        SELECT 6 / sum(id) OVER (ORDER BY id)::double FROM a x WHERE 1 < x.id::bigint ORDER BY id::text DESC => 1.2;3.0
        SELECT 1 + NULL::int, NOT 'f'::bool, 1 + (SELECT '2')::int, 2 BETWEEN 1 AND '3'::int => null|true|3|true
        SELECT 1::nothing => error no type 'nothing'
        """);
    sql("UPDATE a SET price = qty / 2::decimal(10, 2) WHERE id = 1");
    assertThat(query("SELECT price FROM a WHERE id = 1")).containsExactly("3.50");
  }

  @Test
  void aTypeIsTheSameInACastAndInATable() throws SQLException {
    sql(
        """
        CREATE TABLE t (f FLOAT, n NUMERIC, b BINARY, z TIMESTAMP(3) WITH TIME ZONE);
        INSERT INTO t VALUES (16777217, 123456789012, x'0102', '2024-01-01 10:00:00+02');
        """);
    answers(
        """
        SELECT f = CAST(16777217 AS FLOAT), n = CAST(123456789012 AS NUMERIC), b = CAST(x'0102' AS BINARY) FROM t => true|true|true
        SELECT z = CAST('2024-01-01 08:00:00Z' AS TIMESTAMP WITH TIME ZONE), z = '2024-01-01 08:00:00'::timestamptz(3) FROM t => true|true
        SELECT CAST(ARRAY[1] AS ARRAY<STRING>)[1] || 'x', CAST(ARRAY['2'] AS INT ARRAY)[1] + 1 => 1x|3
        """);
  }

  @Test
  void aNullInARowIsUnknown() throws SQLException {
    answers(
        """
        SELECT id, (qty, id) > (5, 0), (qty, id) <= (7, 1), (id, qty) < (3, 0) FROM a ORDER BY id => 1|true|true|true;2|null|null|true;3|false|true|false
        SELECT (qty, 3) <> (7, 3), (qty, 3) = (7, 4), (qty, 3) = (qty, 3), (qty, 3) IS DISTINCT FROM (qty, 3) FROM a WHERE id = 2 => null|false|null|false
        SELECT (NULL, NULL) IS NULL, (1, NULL) IS NULL, (1, NULL) IS NOT NULL, (1, 2) IS NOT NULL => true|false|false|true
        SELECT count(*) FROM a x JOIN a y ON (x.qty, x.id) = (y.qty, y.id) => 2
        SELECT id FROM a WHERE (qty, id) BETWEEN (1, 0) AND (9, 0) OR (qty, id) NOT BETWEEN (1, 0) AND (9, 0) ORDER BY id => 1;3
        SELECT (7, 2) > ALL (SELECT qty, id FROM a WHERE id <> 2), (7, 2) = ANY (SELECT qty, id FROM a WHERE id <> 2) => true|false
        SELECT id FROM a WHERE (dt, price) > ('2024-01-31', 9.985) ORDER BY id => 1;3
        """);
    sql("DELETE FROM a WHERE (qty, id) > (5, 0)");
    assertThat(query("SELECT id FROM a ORDER BY id")).containsExactly("2", "3");
  }

  @Test
  void aZonedLiteralIsInTheSessionsZoneUnlessItHasAnOffset() throws SQLException {
    sql("SET sql.time-zone = 'America/New_York'");
    answers(
        """
        SELECT TIMESTAMPTZ '2024-06-01 12:00:00'::text => 2024-06-01 12:00:00-04:00
        SELECT CAST(TIMESTAMP WITH LOCAL TIME ZONE '2024-06-01 12:00:00.123456789' AS STRING) => 2024-06-01 12:00:00.123456789-04:00
        SELECT CAST(TIMESTAMP WITH TIME ZONE '2024-06-01 10:00:00+02' AS STRING) => 2024-06-01 04:00:00-04:00
        SELECT CAST(z AS STRING) FROM (VALUES (TIMESTAMP_LTZ '2024-06-01 12:00:00')) v (z) => 2024-06-01 12:00:00-04:00
        SELECT CAST(COALESCE(TIMESTAMPTZ '2024-11-03 01:30:00-05', ts) AS STRING) FROM a WHERE id = 1 => 2024-11-03 01:30:00-05:00
        SELECT CAST(TIMESTAMPADD(MILLISECOND, 1, TIMESTAMPTZ '2024-06-01 12:00:00.000001') AS STRING) => 2024-06-01 12:00:00.001001-04:00
        """);
  }

  @Test
  void decimalsKeepTheirDigits() {
    answers(
        """
        SELECT CAST(0.00000012 AS DECIMAL(38, 18)) / 1, CAST(1.123456789 AS DECIMAL(38, 18)) / 1 => 0.000000120000000000|1.123456789000000000
        SELECT 2 / CAST(3 AS DECIMAL(38, 18)), sum(price) / count(*) FROM a => 0.666666666666666667|36.663333
        SELECT CAST(1000 AS DECIMAL(38, 18)) * CAST(1000.5 AS DECIMAL(38, 18)) = 1000500 => true
        SELECT count(*) FROM a HAVING sum(price) > 0.001 AND sum(price) BETWEEN 0.001 AND 109.991 AND sum(price) IN (0.001, 109.99) => 3
        SELECT id FROM a GROUP BY id HAVING sum(price * id) > (SELECT sum(price * id) * 0.0100000001 FROM a) ORDER BY id => 1;3
        SELECT CASE WHEN count(*) > 9 THEN sum(price) ELSE 0.001 END, COALESCE(sum(price), 0.001), GREATEST(sum(price), 200.001) FROM a => 0.001|109.990|200.001
        SELECT sum(price) AS n FROM a UNION SELECT 0.001 ORDER BY n => 0.001;109.990
        SELECT 0.001 IN (SELECT sum(price) FROM a), 0.001 < ALL (SELECT sum(price) FROM a) => false|true
        SELECT CAST(99999999999999999999999999999999999999 AS DECIMAL(38, 0)) > 0.5 => true
        SELECT CAST(99999999999999999999999999999999999999 AS DECIMAL(38, 0)) + 1 => error 22003
        SELECT round(9.99, 1), round(99.5), round(-99.5), round(99.5, -2), ceil(9.9), truncate(9.99, 1) => 10.0|100|-100|100|10|9.9
        SELECT (1 < 2) = 1, (1 < 2) = 0 => true|false
        SELECT (1 < 2) = 2 => error 42000
        SELECT round(CAST(price AS DECIMAL(4, 2)), id - 3) FROM a WHERE id = 3 => 100.00
        """);
  }

  @Test
  void aResultThatIsNoNumberIsAnError() {
    answers(
        """
        SELECT power(10, 400) => error 22003
        SELECT exp(1000) => error 22003
        SELECT sqrt(-1) => error SQRT has no result for [-1]
        SELECT acos(2) => error 22003
        SELECT power(0, -1) => error 22003
        SELECT round(1.7e308, -308) => error 22003
        SELECT var_pop(n) FROM (VALUES (1e200), (-1e200)) v (n) => error 22003
        SELECT sqrt(2.25), exp(CAST('Infinity' AS DOUBLE)), sqrt(CAST('NaN' AS DOUBLE)) => 1.5|Infinity|NaN
        """);
  }

  @Test
  void textIsMadeOfCharacters() {
    answers(
        """
        SELECT 'É' ILIKE 'é', 'ПРИВЕТ' ILIKE 'привет', 'É' NOT ILIKE '%é', 'É' LIKE 'é' => true|true|false|false
        SELECT CAST(x'610a62' AS STRING) LIKE 'a_b', CAST(x'610a62' AS STRING) SIMILAR TO 'a_b', 'a😀' LIKE '__' => true|true|true
        SELECT 'a%' LIKE 'a!%' ESCAPE '!', 'ab' LIKE 'a!%' ESCAPE '!', 'abcbd' LIKE '%b_', '' LIKE '%', s LIKE NULL FROM a WHERE id = 1 => true|false|true|true|null
        SELECT 'abc' SIMILAR TO 'a.c', 'a.c' SIMILAR TO 'a.c', 'a$' SIMILAR TO 'a$', 'ab1' SIMILAR TO '(a|b)+[[:digit:]]', 'b' SIMILAR TO '[^a%]' => false|true|true|true|true
        SELECT overlay('a😀c' PLACING 'X' FROM 3 FOR 1), overlay('a😀c' PLACING '😀😀' FROM 1), overlay('ab' PLACING 'X' FROM 9) => a😀X|😀😀c|abX
        SELECT initcap('élan éTÉ o''neil 1st'), ascii('😀'), trim(BOTH '😀' FROM '😁a😀'), trim(LEADING 'xy' FROM 'yxa') => Élan Été O'Neil 1st|128512|😁a|a
        SELECT regexp_replace('a1b22', '[[:digit:]]+', '#'), regexp_replace('ab', '(a)(b)', '\\2\\1'), replace('ab', '', 'x') => a#b#|ba|ab
        SELECT ARRAY[1, 2] || ARRAY[3], CARDINALITY(ARRAY[1] || ARRAY[2.5]), (ARRAY['a'] || ARRAY['bc'])[2] => [1, 2, 3]|2|bc
        SELECT 'É' ~* 'é', 'É' ~ 'é', 'É' !~* 'é', 'a1' !~ '[[:digit:]]', regexp_replace('abc', 'b', '[\\&]') => true|false|false|false|a[b]c
        SELECT replace('a', 'a', 'xyz') = 'ab', upper('ß') = 'x' => false|false
        SELECT ARRAY[1] || 'x' => error 42000
        """);
  }

  @Test
  void timesKeepTheirFractions() {
    answers(
        """
        SELECT ts + INTERVAL '0.0005' SECOND, ts - INTERVAL '-1 00:00:00.000001' DAY TO SECOND FROM a WHERE id = 1 => 2024-01-31 10:00:30.2505|2024-02-01 10:00:30.250001
        SELECT ts + INTERVAL '1' SECOND * 0.000002, ts + INTERVAL '100' DAY, dt + INTERVAL '1' HOUR FROM a WHERE id = 1 => 2024-01-31 10:00:30.250002|2024-05-10 10:00:30.25|2024-01-31 01:00:00
        SELECT dt + INTERVAL '1' MONTH * 1.5 FROM a => error 22003
        SELECT EXTRACT(SECOND FROM ts), EXTRACT(EPOCH FROM ts), EXTRACT(MILLISECOND FROM ts), SECOND(ts), EXTRACT(EPOCH FROM dt) FROM a WHERE id = 1 => 30.250000|1706695230.250000|30250.000|30|1706659200
        SELECT EXTRACT(EPOCH FROM TIMESTAMP '1969-12-31 23:59:59.5'), EXTRACT(SECOND FROM TIMESTAMP '2024-01-01 00:00:00' + INTERVAL '0.5' SECOND) => -0.5|0.500000
        SELECT TIMESTAMPADD(MILLISECOND, 1, dt), TIMESTAMPADD(DAY, 1, dt) FROM a WHERE id = 1 => 2024-01-31 00:00:00.001|2024-02-01
        SELECT INTERVAL -'1:02.0003' MINUTE TO SECOND = INTERVAL '-62.0003' SECOND, INTERVAL '-0.0005' SECOND < INTERVAL '0' DAY => true|true
        SELECT TRY_CAST(ts AS DATE), TRY_CAST('x' AS DATE) FROM a WHERE id = 1 => 2024-01-31|null
        SELECT TIMESTAMPDIFF(MILLISECOND, min(ts), max(ts)), TIMESTAMPDIFF(SECOND, DATE '1900-01-01', DATE '2000-01-01') FROM a => 5183969750|3155673600
        SELECT COALESCE(ts, dt), CASE WHEN id = 1 THEN ts ELSE dt END, GREATEST(ts, dt), dt IN (ts, DATE '2000-01-01') FROM a WHERE id = 1 => 2024-01-31 10:00:30.25|2024-01-31 10:00:30.25|2024-01-31 10:00:30.25|false
        SELECT (dt, dt + INTERVAL '1' DAY) OVERLAPS (DATE '2024-02-01', INTERVAL '1' DAY), (dt, dt) OVERLAPS (dt, ts), (ts, dt) OVERLAPS (dt, NULL) FROM a WHERE id = 1 => false|true|null
        """);
  }

  @Test
  void aSubqueryKeepsItsOrder() throws SQLException {
    sql("CREATE VIEW down AS SELECT id FROM a ORDER BY price DESC");
    answers(
        """
        SELECT * FROM (SELECT id FROM a ORDER BY price) x LIMIT 1 => 2
        WITH x AS (SELECT id FROM a ORDER BY id DESC) SELECT * FROM x WHERE id <> 2 => 3;1
        SELECT string_agg(id::text, ''), array_agg(id) FROM (SELECT id FROM a ORDER BY price) x => 213|[2, 1, 3]
        SELECT id, row_number() OVER () FROM down => 3|1;1|2;2|3
        """);
  }

  @Test
  void whatIsWrittenOnceIsWorkedOutOnce() {
    answers(
        """
        WITH u AS (SELECT id, rand() r FROM a) SELECT count(*) FROM u x JOIN u y ON x.id = y.id AND x.r = y.r => 3
        WITH u AS (SELECT rand() r), v AS (SELECT r FROM u) SELECT count(DISTINCT (SELECT r FROM v WHERE a.id > 0)) FROM a => 1
        WITH n AS (SELECT 1 FROM a, a b, a c, a d, a e) SELECT count(COALESCE(NULLIF(rand_integer(2), 0), 1)), min(NULLIF(rand_integer(2), 0)) FROM n => 243|1
        WITH n AS (SELECT 1 FROM a, a b, a c, a d, a e) SELECT count(CASE rand_integer(2) WHEN 0 THEN 1 WHEN 1 THEN 1 END) FROM n WHERE rand_integer(2) IN (0, 1) => 243
        WITH n AS (SELECT 1 FROM a, a b, a c, a d, a e) SELECT count(*) FROM n WHERE rand_integer(2) * 2 BETWEEN 1 AND 1 => 0
        SELECT (WITH u AS (SELECT a.id + b.id AS n FROM a b) SELECT max(x.n + y.n) FROM u x, u y) FROM a ORDER BY id => 8;10;12
        WITH A AS (SELECT 5 AS id) SELECT a.id FROM a => 5
        """);
  }

  @Test
  void anAggregateTakesEachRowsArguments() {
    answers(
        """
        SELECT lag(id, qty - qty + 1) OVER (ORDER BY id), lead(id, qty - qty, 0) OVER (ORDER BY id) FROM a ORDER BY id => null|1;null|null;2|3
        SELECT string_agg(id::text, s ORDER BY id), string_agg(id::text, s ORDER BY id DESC) FROM a => 1y23|3y2x1
        SELECT (SELECT sum(a.qty)) FROM a => 9
        SELECT (SELECT count(*)), (SELECT sum(a.id + b.id) FROM a b) FROM a ORDER BY id => 1|9;1|12;1|15
        SELECT (SELECT sum(x) FROM (SELECT a.id AS x FROM a b) y) FROM a ORDER BY id => 3;6;9
        SELECT (SELECT sum(a.qty) FROM a b WHERE b.id = 1) FROM a => error only columns of the enclosing query
        """);
  }

  @Test
  void aMissingTableIsNamedInFull() {
    answers(
        """
        SELECT * FROM sys.commits => error There is no table sys.commits
        SELECT * FROM a JOIN sys.timelin ON true => error Did you mean 'sys.timeline'?
        SELECT * FROM nowhere.a => error There is no table nowhere.a
        """);
  }

  /** The rows of the manual's table, in its order. */
  @Test
  void theDifferencesFromPostgresAreThoseOfTheManual() throws SQLException {
    sql("SET sql.time-zone = 'America/New_York'");
    answers(
        """
        SELECT CONCAT('a', s), GREATEST(1, NULL), LEAST(id, NULL), ARRAY[1] || CAST(NULL AS INT ARRAY) FROM a WHERE id = 3 => null|null|null|null
        SELECT COALESCE(qty, '0') || '!' FROM a ORDER BY COALESCE(qty * 5, '0') => 0!;2!;7!
        SELECT '1' || 2 * 3 => 36
        SELECT 'a\\b' LIKE 'a\\b', 'a_' LIKE 'a\\_', 'a_' SIMILAR TO 'a\\_' => true|false|false
        SELECT regexp_replace('abab', '(a)', '<$1>') => <a>b<a>b
        SELECT -id AS id FROM a ORDER BY id + 0 => -3;-2;-1
        SELECT CAST(16777217 AS FLOAT) = 16777216e0 => true
        SELECT CAST(1.5 AS NUMERIC) => error ROUND
        SELECT ROUND(2.5e0), 1e-1 + 2e-1 = 3e-1 => 3.0|false
        SELECT EXTRACT(DOW FROM DATE '2024-06-02'), EXTRACT(ISODOW FROM DATE '2024-06-02') => 1|7
        SELECT (z + INTERVAL '1' DAY)::text, TIMESTAMPADD(DAY, 1, z)::text FROM (VALUES ('2024-03-09 12:00:00'::timestamptz)) v (z) => 2024-03-10 13:00:00-04:00|2024-03-10 12:00:00-04:00
        SELECT '2024-11-03 01:30:00'::timestamptz::text => 2024-11-03 01:30:00-04:00
        SELECT '2024-01-01 10:00:00Z'::timestamp => 2024-01-01 05:00:00
        """);
  }
}
