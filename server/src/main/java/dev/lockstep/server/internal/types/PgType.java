package dev.lockstep.server.internal.types;

import java.util.Locale;

/** The PostgreSQL types that stand for Lockstep's, with their fixed numbers in {@code pg_type}. */
public enum PgType {
  BOOL(16, 1000, 1, "boolean"),
  BYTEA(17, 1001, -1, "bytea"),
  INT8(20, 1016, 8, "bigint"),
  INT2(21, 1005, 2, "smallint"),
  INT4(23, 1007, 4, "integer"),
  TEXT(25, 1009, -1, "text"),
  OID(26, 1028, 4, "oid"),
  JSON(114, 199, -1, "json"),
  FLOAT4(700, 1021, 4, "real"),
  FLOAT8(701, 1022, 8, "double precision"),
  BPCHAR(1042, 1014, -1, "character"),
  VARCHAR(1043, 1015, -1, "character varying"),
  DATE(1082, 1182, 4, "date"),
  TIME(1083, 1183, 8, "time without time zone"),
  TIMESTAMP(1114, 1115, 8, "timestamp without time zone"),
  TIMESTAMPTZ(1184, 1185, 8, "timestamp with time zone"),
  INTERVAL(1186, 1187, 16, "interval"),
  NUMERIC(1700, 1231, -1, "numeric"),
  UUID(2950, 2951, 16, "uuid");

  public final int oid;
  public final int arrayOid;

  /** In bytes, or -1 if it varies. */
  public final int size;

  public final String sqlName;

  PgType(int oid, int arrayOid, int size, String sqlName) {
    this.oid = oid;
    this.arrayOid = arrayOid;
    this.size = size;
    this.sqlName = sqlName;
  }

  public String catalogName() {
    return name().toLowerCase(Locale.ROOT);
  }
}
