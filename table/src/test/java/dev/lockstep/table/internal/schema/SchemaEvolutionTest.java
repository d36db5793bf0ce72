package dev.lockstep.table.internal.schema;

import static dev.lockstep.table.testing.PlainRows.insert;
import static dev.lockstep.table.testing.PlainRows.values;
import static dev.lockstep.table.testing.RandomValues.type;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.testing.PlainRows;
import dev.lockstep.table.testing.RandomValues;
import dev.lockstep.table.testing.Seeds;
import dev.lockstep.table.testing.TableFixture;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.types.logical.LogicalType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SchemaEvolutionTest {
  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          TINYINT          | SMALLINT
          SMALLINT         | INT
          INT              | BIGINT
          FLOAT            | DOUBLE
          CHAR(3)          | STRING
          BINARY(3)        | BYTES
          DECIMAL(5, 2)    | DECIMAL(18, 2)
          DECIMAL(5, 2)    | DECIMAL(30, 2)
          DECIMAL(18, 2)   | DECIMAL(19, 2)
          DECIMAL(20, 2)   | DECIMAL(38, 2)
          TIMESTAMP(3)     | TIMESTAMP(6)
          """)
  void aWidenedKeyStillFindsItsOlderRow(String narrow, String wide) throws IOException {
    Object old = new RandomValues(new Random(Seeds.one())).value(type(narrow).copy(false));
    Object widened = widen(old, type(wide));
    TableFixture table = new TableFixture(folder);
    table.write(keyedBy(narrow), insert(old, "first"));
    table.write(keyedBy(wide));
    assertThat(table.scan()).containsExactly(values(PlainRows.plain(widened, type(wide)), "first"));

    table.write(keyedBy(wide), insert(widened, "second"));
    assertThat(table.scan(List.of("v"), List.of())).containsExactly(values("second"));
    assertThat(table.faults()).isEmpty();
  }

  @Test
  void aColumnThatAWriterLacksIsNullInItsRows() throws IOException {
    TableFixture table = new TableFixture(folder);
    table.write(keyedBy("INT"), insert(1, "a"));
    table.write(
        TableDefinition.builder("db.t")
            .column("extra", type("ARRAY<INT>"))
            .column("k", type("INT"))
            .primaryKey("k")
            .build(),
        insert(new GenericArrayData(new int[] {7}), 2));

    assertThat(table.scan())
        .containsExactlyInAnyOrder(values(1, "a", null), values(2, null, List.of(7)));
  }

  @Test
  void whatCannotBeMergedIsRefusedByName() throws IOException {
    TableFixture table = new TableFixture(folder);
    table.write(keyedBy("INT"));

    assertThatThrownBy(() -> table.write(keyedBy("STRING")))
        .hasMessageContaining("column 'k' is INT NOT NULL, and the writer's is STRING");
    assertThatThrownBy(() -> table.write(columns("INT").build()))
        .hasMessageContaining("primary key is [k], and the writer's is []");
    assertThatThrownBy(
            () ->
                table.write(
                    columns("INT").column("n", type("INT NOT NULL")).primaryKey("k").build()))
        .hasMessageContaining("NOT NULL column 'n'");
  }

  @Test
  void physicalNamesArePlainAndDistinctWhateverTheColumnsAreCalled() {
    TableDefinition.Builder table = TableDefinition.builder("db.t");
    List.of("a.b", "a b", "A_B", "_lockstep_deleted", "größe")
        .forEach(name -> table.column(name, type("INT")));

    assertThat(FieldCatalog.EMPTY.missingFor(table.build()))
        .extracting(Field::physicalName)
        .containsExactly("a_b", "a_b_2", "A_B_3", "_lockstep_deleted_4", "größe");
  }

  private static TableDefinition.Builder columns(String keyType) {
    return TableDefinition.builder("db.t").column("k", type(keyType)).column("v", type("STRING"));
  }

  private static TableDefinition keyedBy(String keyType) {
    return columns(keyType).primaryKey("k").option("buckets", "64").build();
  }

  private static Object widen(Object value, LogicalType wide) {
    return switch (wide.getTypeRoot()) {
      case SMALLINT -> ((Number) value).shortValue();
      case INTEGER -> ((Number) value).intValue();
      case BIGINT -> ((Number) value).longValue();
      case DOUBLE -> ((Number) value).doubleValue();
      default -> value;
    };
  }
}
