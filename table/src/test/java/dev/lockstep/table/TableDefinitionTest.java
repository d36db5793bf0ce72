package dev.lockstep.table;

import static dev.lockstep.table.testing.RandomValues.type;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

class TableDefinitionTest {
  @Test
  void whatCannotBeATableIsRefusedWithItsCause() {
    assertRefused(table -> table.primaryKey("nope"), "names 'nope'");
    assertRefused(table -> table.primaryKey("tags"), "Use a scalar column");
    assertRefused(table -> table.primaryKey("id").partitionedBy("day"), "Add them to the key");
    assertRefused(table -> table.column("id", type("INT")), "used twice");
    assertRefused(
        table -> table.column("z", type("ARRAY<TIMESTAMP WITH TIME ZONE>")), "cannot store");
    assertRefused(table -> table.option("buckets", "3"), "a power of two");
    assertRefused(table -> table.option("bucket", "4"), "Did you mean 'buckets'?");
    assertRefused(table -> table.option("ordering.field", "day"), "needs a primary key");
  }

  @Test
  void anyNameReadsBackFromItsText() {
    TableName odd = new TableName("a.b", "c`d e");

    assertThat(TableName.parse(odd.toString())).isEqualTo(odd);
    assertThatThrownBy(() -> TableName.parse("a.b.c")).hasMessageContaining("backticks");
  }

  private static void assertRefused(UnaryOperator<TableDefinition.Builder> fault, String cause) {
    TableDefinition.Builder table =
        TableDefinition.builder("db.t")
            .column("id", type("INT"))
            .column("day", type("DATE"))
            .column("tags", type("ARRAY<INT>"));
    assertThatThrownBy(() -> fault.apply(table).build())
        .isInstanceOf(LockstepException.class)
        .hasMessageContaining(cause);
  }
}
