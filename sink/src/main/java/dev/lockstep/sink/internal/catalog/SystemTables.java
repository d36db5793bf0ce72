package dev.lockstep.sink.internal.catalog;

import dev.lockstep.committer.internal.read.SystemTable;
import dev.lockstep.table.LockstepException;
import java.util.Arrays;
import java.util.Optional;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.ObjectPath;

/** The {@link SystemTable}s as Flink's catalog has them. */
final class SystemTables {
  private SystemTables() {}

  static Optional<SystemTable> at(ObjectPath path) {
    return Arrays.stream(SystemTable.values())
        .filter(table -> path.equals(new ObjectPath(SystemTable.DATABASE, table.toString())))
        .findFirst();
  }

  static LockstepException readOnly(ObjectPath path) {
    return new LockstepException(
        "%s is a system table, which can only be read. Name another table.".formatted(path));
  }

  static CatalogTable describe(SystemTable table) {
    return CatalogTable.newBuilder()
        .schema(Schema.newBuilder().fromRowDataType(DataTypes.of(table.rowType())).build())
        .build();
  }
}
