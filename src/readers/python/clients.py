"""Uses `lockstep serve` as Python's database clients do. Takes a scenario's name, the SQL port and the scenario's arguments."""

import datetime
import decimal
import random
import sys
import threading
import time

import pandas
import psycopg
import pyodbc
import sqlalchemy

PORT = sys.argv[2]
URL = f"postgresql://127.0.0.1:{PORT}/any"
ROW = (
    1,
    True,
    decimal.Decimal("-12345.60"),
    0.1,
    "é '\\ 😀; END;",
    b"\x00\xff\\",
    datetime.date(1999, 12, 31),
    datetime.datetime(2026, 1, 31, 12, 0, 0, 123456),
)
TABLE = "(id INT PRIMARY KEY, b BOOLEAN, d DECIMAL(12, 2), f DOUBLE, s STRING, y BYTES, day DATE, ts TIMESTAMP)"
TRANSFER = [
    "INSERT INTO moves VALUES (?, ?, ?, current_timestamp())",
    "UPDATE wallets SET cents = cents - ? WHERE owner = ?",
    "UPDATE wallets SET cents = cents + ? WHERE owner = ?",
    "ASSERT (SELECT cents >= 0 FROM wallets WHERE owner = ?) AS 'overdrawn'",
]


def odbc(**options):
    return pyodbc.connect(
        f"Driver={sys.prefix}/lib/psqlodbcw.so;Server=127.0.0.1;Port={PORT};Database=any;Uid=me", **options
    )


def same(found, expected):
    assert found == expected, f"{found!r} is not {expected!r}"


def state_of(action):
    try:
        action()
    except psycopg.Error as error:
        return error.sqlstate
    except pyodbc.Error as error:
        return error.args[0]
    return None


def with_psycopg():
    with psycopg.connect(URL, autocommit=True) as connection:
        connection.execute("CREATE TABLE p " + TABLE)
        for key, mark in enumerate(["%s", "%t", "%b"]):
            connection.execute(f"INSERT INTO p VALUES ({', '.join([mark] * len(ROW))})", (key, *ROW[1:]))
        psycopg.ClientCursor(connection).execute(f"INSERT INTO p VALUES ({', '.join(['%s'] * len(ROW))})", (3, *ROW[1:]))
        zoned = datetime.datetime(2026, 1, 31, 12, tzinfo=datetime.timezone(datetime.timedelta(hours=2)))
        length = datetime.timedelta(days=-1, seconds=5, microseconds=7)
        for binary in (False, True):
            found = connection.execute("SELECT * FROM p ORDER BY id", binary=binary).fetchall()
            same(found, [(key, *ROW[1:]) for key in range(4)])
            nested = "SELECT %s, %s, ARRAY['a b', NULL, '\"'], MAP['k', 1]"
            same(connection.execute(nested, (zoned, length), binary=binary).fetchone(), (zoned, length, ["a b", None, '"'], {"k": 1}))
        for keys, count in (([1, 2, 9], 2), (["1"], 1), ([], 0)):
            same(connection.execute("SELECT count(*) FROM p WHERE id = ANY(%s)", (keys,)).fetchone(), (count,))
        for key in range(8):  # It prepares a statement at its sixth use.
            same(connection.execute("SELECT count(*) FROM p WHERE id = %s", (key,)).fetchone(), (int(key < 4),))
        many = lambda: connection.cursor().executemany("INSERT INTO p (id) VALUES (%s)", [(10,), (11,), (1,)])
        same(state_of(many), "23505")
        same(connection.execute("SELECT count(*) FROM p").fetchone(), (4,))
    with psycopg.connect(URL) as connection:
        connection.execute("DELETE FROM p")
        same(state_of(lambda: connection.execute("SELECT 1 / 0")), "22012")
        same(state_of(lambda: connection.execute("SELECT 1")), "25P02")
        connection.rollback()
        same(connection.execute("SELECT count(*) FROM p").fetchone(), (4,))


def with_odbc():
    cursor = odbc(autocommit=True).cursor()
    cursor.execute("CREATE TABLE o " + TABLE)
    cursor.execute(f"INSERT INTO o VALUES ({', '.join('?' * len(ROW))})", ROW)
    cursor.execute("INSERT INTO o (id, s, d, y) VALUES (?, ?, ?, ?)", 2, None, None, ROW[5])
    same(cursor.execute("SELECT y FROM o WHERE s IS NULL").fetchval(), ROW[5])
    found = cursor.execute("SELECT * FROM o WHERE id = ?", 1).fetchone()
    same((found[0], bool(int(found[1])), *found[2:]), ROW)
    same([(table.table_schem, table.table_type) for table in cursor.tables(table="o")], [("default", "TABLE")])
    same([column.type_name for column in cursor.columns(table="o")], ["int4", "bool", "numeric", "float8", "text", "bytea", "date", "timestamp"])
    same([key.column_name for key in cursor.primaryKeys("o")], ["id"])
    manual = odbc()
    manual.execute("DELETE FROM o WHERE id = ?", 1)
    same(state_of(lambda: manual.execute("SELEC 1")), "42000")
    same(manual.execute("SELECT count(*) FROM o").fetchval(), 1)
    manual.rollback()
    same(cursor.execute("SELECT count(*) FROM o").fetchval(), 2)


def with_pandas():
    engine = sqlalchemy.create_engine(URL.replace(":", "+psycopg:", 1))
    frame = pandas.DataFrame({"n": [1, 2], "x": [0.1, None], "Text": ["a", "b"], "t": pandas.to_datetime(["2026-01-31", "2026-02-01"])})
    frame.to_sql("frame", engine, index=False)
    frame.to_sql("frame", engine, index=False, if_exists="append")
    found = pandas.read_sql_table("frame", engine).drop_duplicates().sort_values("n").reset_index(drop=True)
    pandas.testing.assert_frame_equal(found, frame, check_dtype=False)
    same(pandas.read_sql("SELECT count(*) AS n FROM frame", engine).n[0], 4)
    inspector = sqlalchemy.inspect(engine)
    assert {"frame", "wallets"} <= set(inspector.get_table_names())
    same(inspector.get_pk_constraint("wallets")["constrained_columns"], ["owner"])
    same([(column["name"], str(column["type"]), column["nullable"]) for column in inspector.get_columns("wallets")], [("owner", "BIGINT", False), ("cents", "BIGINT", False)])


def transfers(seed, each):
    """Sixteen clients at once: half of each driver, and half of those with blocks. Prints how many conflicts they met."""
    conflicts, failures = [], []

    def teller(number):
        atomic = number % 2 == 0
        connection = odbc(autocommit=atomic) if number < 8 else psycopg.connect(URL, autocommit=atomic)
        statements = [sql if number < 8 else sql.replace("?", "%s") for sql in TRANSFER]
        chance = random.Random(f"{seed} {number}")
        done = 0
        while done < int(each):
            payer, payee, cents = chance.randrange(20), chance.randrange(20), chance.randrange(1, 100)
            values = [(payer, payee, cents), (cents, payer), (cents, payee), (payer,)]

            def transfer():
                if atomic:
                    connection.execute("BEGIN ATOMIC " + "; ".join(statements) + "; END", sum(values, ()))
                else:
                    for statement, own in zip(statements, values):
                        connection.execute(statement, own)
                    connection.commit()

            state = state_of(transfer)
            if state is None:
                done += 1
            else:
                same(state, "40001")
                conflicts.append(number)
                connection.rollback()
                time.sleep(chance.random() / 10)

    threading.excepthook = lambda failure: failures.append(failure.exc_value)
    threads = [threading.Thread(target=teller, args=(number,)) for number in range(16)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    same(failures, [])
    print(len(conflicts))


{"psycopg": with_psycopg, "odbc": with_odbc, "pandas": with_pandas, "transfers": transfers}[sys.argv[1]](*sys.argv[3:])
