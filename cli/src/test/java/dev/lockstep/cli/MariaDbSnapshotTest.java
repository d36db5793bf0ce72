package dev.lockstep.cli;

import dev.lockstep.cli.testing.ThrowawayMySql;

/** The same on MariaDB, which counts a transaction before that is visible. */
class MariaDbSnapshotTest extends MySqlSnapshotTest {
  @Override
  String version() {
    return ThrowawayMySql.MARIADB;
  }
}
