package dev.lockstep.jobs.internal.demo;

import dev.lockstep.jobs.internal.postgres.Database;
import dev.lockstep.jobs.internal.postgres.Sql;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Random;
import java.util.regex.Pattern;

/** Accounts and an audit table. Each transfer changes two balances and adds one audit row. */
public final class Bank {
  static final int ACCOUNTS = 1000;
  static final long OPENING_CENTS = 100_000;

  private static final String SCHEMA =
      """
      CREATE TABLE accounts (id int8 PRIMARY KEY, cents int8 NOT NULL);
      CREATE TABLE audit (
        id bigserial PRIMARY KEY, payer int8 NOT NULL, payee int8 NOT NULL, cents int8 NOT NULL,
        at timestamptz NOT NULL DEFAULT now());
      INSERT INTO accounts SELECT n, %s FROM generate_series(1, %s) n;
      """;

  private static final String PIPELINE =
      """
      # Written by lockstep demo, whose database is gone. Point it at yours, and run:
      #   bin/lockstep run pipeline.yaml
      source:
        type: postgres
        hostname: 127.0.0.1
        port: %s
        username: postgres
        password: ${PGPASSWORD}
        tables: bank.public.\\.*
        slot.name: lockstep_bank
      sink:
        type: lockstep
        warehouse: ./lake
        table.properties.buckets: 2
      route:
        - source-table: public.\\.*
          sink-table: bank.<>
          replace-symbol: <>
      pipeline:
        name: bank
        parallelism: 2
      """;

  private final Database database;

  private Bank(Database database) {
    this.database = database;
  }

  public static Bank create(ThrowawayPostgres server) throws IOException {
    Database database = server.createDatabase("bank");
    database.run(connection -> Sql.execute(connection, SCHEMA.formatted(OPENING_CENTS, ACCOUNTS)));
    return new Bank(database);
  }

  /** Whether a pipeline file is one that {@link #pipeline} gave. */
  static boolean wrote(String pipeline) {
    return pipeline.matches(Pattern.quote(PIPELINE).replace("%s", "\\E\\d+\\Q"));
  }

  public Database database() {
    return database;
  }

  /** The text of a pipeline file from this bank into the folder {@code lake}. */
  public String pipeline() {
    return PIPELINE.formatted(database.port());
  }

  /** Makes a random transfer in one transaction, and returns the id of its audit row. */
  public static long transfer(Connection connection, Random random) throws SQLException {
    long payer = random.nextInt(1, ACCOUNTS + 1);
    long payee = 1 + (payer + random.nextInt(ACCOUNTS - 1)) % ACCOUNTS;
    long cents = random.nextInt(1, 5000);
    connection.setAutoCommit(false);
    // In the order of their ids, so that transfers cannot deadlock.
    for (long account : List.of(Math.min(payer, payee), Math.max(payer, payee))) {
      Sql.value(
          connection,
          "UPDATE accounts SET cents = cents + ? WHERE id = ? RETURNING id",
          account == payer ? -cents : cents,
          account);
    }
    String id =
        Sql.value(
            connection,
            "INSERT INTO audit (payer, payee, cents) VALUES (?, ?, ?) RETURNING id",
            payer,
            payee,
            cents);
    connection.commit();
    return Long.parseLong(id);
  }
}
