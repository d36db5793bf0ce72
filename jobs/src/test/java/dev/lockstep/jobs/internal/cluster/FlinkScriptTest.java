package dev.lockstep.jobs.internal.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.table.LockstepException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FlinkScriptTest {
  private static final Map<String, String> ENVIRONMENT =
      Map.of("PLACE", "it's'); DROP TABLE t; --", "KEY", "hunter'2");

  @TempDir Path folder;

  @Test
  void statementsEndAtSemicolonsOutsideTextAndComments() throws IOException {
    FlinkScript script =
        read(
            """
            \uFEFF-- one; it's\r
            USE `a;b`;;\r
            /* two;\r
            */ INSERT INTO t /*+ OPTIONS('k'='v') */ VALUES ('a;''--b')\
            """);

    assertThat(script.statements())
        .containsExactly(
            new FlinkScript.Statement(2, "USE `a;b`"),
            new FlinkScript.Statement(
                4, "INSERT INTO t /*+ OPTIONS('k'='v') */ VALUES ('a;''--b')"));
  }

  @Test
  void aVariableStaysTextAndOurOwnSecretsStayInTheEnvironment() throws IOException {
    FlinkScript script =
        read(
            "'warehouse' = '/${PLACE}/$${PLACE}', 'lock.zookeeper.password' = '${KEY}', 'password'"
                + " = '${KEY}'");

    assertThat(script.statements())
        .singleElement()
        .extracting(FlinkScript.Statement::text)
        .isEqualTo(
            "'warehouse' = '/it''s''); DROP TABLE t; --/${PLACE}', 'lock.zookeeper.password' ="
                + " '${env:KEY}', 'password' = 'hunter''2'");
    assertThat(script.error(1, "near hunter'2 or hunter''2")).hasMessageNotContaining("hunter");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      value = {
        "USE 'a | line 2: What starts with ' has no end",
        "/* USE a | line 2: What starts with /* has no end",
        "USE '${UNSET}' | line 2: The environment variable UNSET is not set",
        "DROP TABLE t | line 2: A job's script runs again",
        "CREATE TABLE t (a INT) | line 2: A job's script runs again",
        "SELECT 1 | line 2: A job's script runs again",
        "SET 'a' = 'b' | has no INSERT"
      })
  void whatCannotRunIsRefusedBeforeAnythingHas(String statement, String message) {
    assertThatThrownBy(() -> ScriptJob.submit(read("USE a;\n" + statement)))
        .isInstanceOf(LockstepException.class)
        .hasMessageContaining(message);
  }

  private FlinkScript read(String text) throws IOException {
    return FlinkScript.read(Files.writeString(folder.resolve("job.sql"), text), ENVIRONMENT);
  }
}
