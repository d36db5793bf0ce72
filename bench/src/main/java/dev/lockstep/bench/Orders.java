package dev.lockstep.bench;

import dev.lockstep.sink.Change;
import dev.lockstep.table.TableDefinition;
import java.util.List;
import java.util.SplittableRandom;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.TimestampType;
import org.apache.flink.table.types.logical.VarCharType;

/** The orders table that benchmarks write. A row follows from its key and a version alone. */
final class Orders {
  static final String NAME = "shop.orders";
  static final TableDefinition TABLE =
      TableDefinition.builder(NAME)
          .column("id", new BigIntType())
          .column("customer", new BigIntType())
          .column("product", new BigIntType())
          .column("status", VarCharType.STRING_TYPE)
          .column("amount", new DecimalType(12, 2))
          .column("quantity", new IntType())
          .column("note", VarCharType.STRING_TYPE)
          .column("updated", new TimestampType(3))
          .primaryKey("id")
          .build();

  private static final List<String> STATUSES =
      List.of("new", "paid", "packed", "shipped", "returned");

  private Orders() {}

  static Change upsert(long key, long version) {
    SplittableRandom random = new SplittableRandom(key * 31 + version);
    byte[] note = new byte[40];
    for (int i = 0; i < note.length; i++) {
      note[i] = (byte) ('a' + random.nextInt(26));
    }
    return Change.row(
        TABLE,
        GenericRowData.of(
            key,
            random.nextLong(1_000_000),
            random.nextLong(50_000),
            StringData.fromString(STATUSES.get(random.nextInt(5))),
            DecimalData.fromUnscaledLong(random.nextLong(1_000_000), 12, 2),
            random.nextInt(10),
            StringData.fromBytes(note),
            TimestampData.fromEpochMillis(1_700_000_000_000L + version)));
  }
}
