package dev.lockstep.cli;

import dev.lockstep.cli.testing.ThrowawayMySql;

/** The same on MariaDB, whose snapshots report their place in the log. */
class MariaDbSnapshotTest extends MySqlSnapshotTest {
  @Override
  String version() {
    return ThrowawayMySql.MARIADB;
  }
}
