package dev.lockstep.committer;

import static dev.lockstep.table.testing.PlainRows.delete;
import static dev.lockstep.table.testing.PlainRows.insert;
import static dev.lockstep.table.testing.PlainRows.values;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.committer.testing.LakeTest;
import dev.lockstep.committer.testing.Lakes;
import dev.lockstep.table.TableDefinition;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OrderingFieldTest extends LakeTest {
  private static final TableDefinition ORDERED =
      Lakes.keyValueBuilder("db.t").option("ordering.field", "value").build();

  /** Versions 1 and 3 are inserts and 2 is a delete, each from a writer of its own. */
  @ParameterizedTest
  @ValueSource(strings = {"123", "132", "213", "231", "312", "321", "12", "21"})
  void w5_theOrderOfArrivalDoesNotMatter(String arrivals) throws IOException {
    for (String version : arrivals.split("")) {
      writer("writer " + version)
          .write(ORDERED, version.equals("2") ? delete(1L, version) : insert(1L, version))
          .commit();
    }
    assertThat(rows(ORDERED))
        .isEqualTo(arrivals.contains("3") ? List.of(values(1L, "3")) : List.of());
  }
}
