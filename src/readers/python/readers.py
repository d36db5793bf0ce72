"""Reads tables with Python's libraries. Requests and replies are those of Readers.java."""

import json
import math
import re
import struct
import sys
import traceback

import pyarrow as pa


def read_iceberg(location, version):
    from pyiceberg.table import StaticTable

    return StaticTable.from_metadata(location).scan(snapshot_id=version).to_arrow()


def read_delta(location, version, clause=""):
    from deltalake import DeltaTable, QueryBuilder

    query = QueryBuilder().register("t", DeltaTable(location, version=version))
    return pa.table(query.execute("SELECT * FROM t " + clause).read_all())


def query_delta(location_and_clause, version):
    location, clause = location_and_clause.split("\n")
    return read_delta(location, version, clause)


def query_polars(statement, _version):
    import polars

    return polars.sql(statement).collect().to_arrow()


def query_duckdb(statement, _version):
    import duckdb

    connection = duckdb.connect(config={"autoinstall_known_extensions": False})
    return pa.table(connection.sql(statement).arrow())


CATALOGS = {}


def query_catalog(address_and_statement, connection):
    """Runs SQL on the tables of a REST catalog. The version numbers the connections to it."""
    import duckdb
    from pyiceberg.catalog import load_catalog

    address, statement = address_and_statement.split("\n", 1)
    if (address, connection) not in CATALOGS:
        CATALOGS[address, connection] = load_catalog("lake", uri=address)
    engine = duckdb.connect(config={"autoinstall_known_extensions": False})
    for name in set(re.findall(r"bank\.(\w+)", statement)):
        engine.register(name, CATALOGS[address, connection].load_table("bank." + name).scan().to_arrow())
    return pa.table(engine.sql(statement.replace("bank.", "")).arrow())


def vacuum_delta(location, _version):
    from deltalake import DeltaTable

    deleted = DeltaTable(location).vacuum(dry_run=False, full=True)
    return pa.table({"deleted": pa.array(deleted, pa.string())})


def plain(value):
    kind = value.type
    if not value.is_valid:
        return None
    if pa.types.is_struct(kind):
        return [plain(field) for field in value.values()]
    if pa.types.is_map(kind):
        return {"map": [plain(entry) for entry in value.values]}
    if pa.types.is_nested(kind):
        return [plain(element) for element in value.values]
    if pa.types.is_temporal(kind):
        return str(value.value)
    if pa.types.is_decimal(kind):
        return format(value.as_py(), "f")
    scalar = value.as_py()
    if isinstance(scalar, float):
        bits = struct.pack("d", math.nan if math.isnan(scalar) else scalar)
        return "f%d" % struct.unpack("q", bits)
    if isinstance(scalar, bool):
        return str(scalar).lower()
    return scalar.hex() if isinstance(scalar, bytes) else str(scalar)


READERS = {
    "pyiceberg": read_iceberg,
    "deltalake": read_delta,
    "query": query_delta,
    "vacuum": vacuum_delta,
    "polars": query_polars,
    "duckdb": query_duckdb,
    "catalog": query_catalog,
}

for line in sys.stdin:
    request = json.loads(line)
    try:
        table = READERS[request["reader"]](request["target"], request["version"])
        rows = [[plain(value) for value in row] for row in zip(*table.columns)]
        reply = {"columns": table.column_names, "rows": rows, "fewestFiles": {}}
    except BaseException:  # A panic in Rust is no Exception.
        reply = {"error": traceback.format_exc()}
    print(json.dumps(reply), flush=True)
