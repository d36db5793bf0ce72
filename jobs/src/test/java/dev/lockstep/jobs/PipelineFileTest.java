package dev.lockstep.jobs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.lockstep.jobs.internal.pipeline.Pipeline;
import dev.lockstep.jobs.internal.pipeline.PipelineFile;
import dev.lockstep.jobs.internal.pipeline.TableSelection;
import dev.lockstep.jobs.internal.postgres.Database;
import dev.lockstep.jobs.testing.PipelineText;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableName;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.flink.util.ExceptionUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PipelineFileTest {
  private static final String SOUND =
      PipelineText.of(new Database("", 5432, "bank", "postgres", Map.of()), Path.of("lake"));

  @TempDir Path folder;

  @Test
  void aSecretStaysTheTextThatItIsAndIsNotPrinted() throws IOException {
    String secret = "a: b\n#${HOME} $1 \\";
    Pipeline pipeline =
        PipelineFile.read(write(SOUND.getBytes(UTF_8)), Map.of("PGPASSWORD", secret), Map.of());
    assertThat(pipeline.source().database().driver()).containsEntry("password", secret);
    assertThat(pipeline.toString()).doesNotContain("HOME");

    assertThat(read(SOUND.replace("${PGPASSWORD}", "007")).source().database().driver())
        .containsEntry("password", "007");
    assertThat(read(SOUND.replace("${PGPASSWORD}", "$${KEPT}")).source().database().driver())
        .containsEntry("password", "${KEPT}");
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
  void aFileFromWindowsIsRead(String encoding) throws IOException {
    byte[] saved =
        ("\ufeff"
                + SOUND
                    .replace("\n", "\r\n")
                    .replace("5432", "\"5433\"")
                    .replace("type: postgres", "type: Postgres"))
            .getBytes(encoding);
    Pipeline pipeline = PipelineFile.read(write(saved), Map.of("PGPASSWORD", ""), Map.of());
    assertThat(pipeline.source().database()).hasToString("127.0.0.1:5433/bank");
    assertThat(pipeline.writerName()).isEqualTo("test");
  }

  @Test
  void optionsOnTheCommandLineWin() throws IOException {
    Path file =
        write(
            SOUND
                .replace(
                    "warehouse: lake", "warehouse: lake\n  table:\n    properties: {buckets: 2}")
                .getBytes(UTF_8));
    assertThat(
            PipelineFile.read(file, Map.of("PGPASSWORD", ""), Map.of())
                .source()
                .tableOptions()
                .asMap())
        .containsEntry("buckets", "2");
    Pipeline pipeline =
        PipelineFile.read(
            file, Map.of("PGPASSWORD", ""), Map.of("warehouse", "other", "buckets", "8"));
    assertThat(pipeline.warehouse()).isEqualTo("other");
    assertThat(pipeline.source().tableOptions().asMap()).containsEntry("buckets", "8");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      value = {
        "bank.public.\\.*; public.a; other.a",
        "bank.public.a|b; public.b; public.ab",
        "bank.\\.*.t_[0-9]{1,2}, bank.x.y; s.t_12; s.t_123",
        "[bank.x.y, bank.x.z]; x.z; x.yz",
        "bank.a.b\\.*; a.`b.c`; `a.b`.c"
      })
  void aPatternMatchesEachPartWhole(String tables, String matched, String passedBy)
      throws IOException {
    TableSelection selection = read(SOUND.replace("bank.public.\\.*", tables)).source().selection();
    assertThat(selection.selects(TableName.parse(matched))).isTrue();
    assertThat(selection.selects(TableName.parse(passedBy))).isFalse();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "hostname: | hostnme: | line 3: Unknown option 'hostnme'. Did you mean 'hostname'?",
        "port: 5432 | port: many | line 4: Option 'port' must be a whole number",
        "port: 5432 | type: postgres | line 4: 'type' is given twice",
        "port: 5432 | jdbc.properties.sslmod: require | Did you mean 'sslmode'?",
        "port: 5432 | scan.startup.mode: latest-offset | must be 'initial'",
        "slot.name: bank | name: x | line 1: Option 'slot.name' is required",
        "type: postgres | type: oracle | must be 'postgres'",
        "type: lockstep | table.properties.buckets: 3 | a power of two",
        "pipeline: | transform: | line 12: The section 'transform' is not supported",
        "bank.public.\\.* | bank.public.* | line 7: 'bank.public.*' is not a table pattern",
        "bank.public.\\.* | public.t | A pipeline reads one database",
        "bank.public.\\.* | a.b.c,d.e.f | A pipeline reads one database",
        "${PGPASSWORD} | ${UNSET} | line 6: The environment variable UNSET is not set",
        "${PGPASSWORD} | *hunter2 | line 6: This is not valid YAML",
        "${PGPASSWORD} | 'hunter2 | starts at line 6",
        "${PGPASSWORD} | {hunter2} | line 6: Expected a plain value",
        "password: ${PGPASSWORD} | password:hunter2 | line 6",
        "`  port` | `\tport` | line 4: This is not valid YAML",
        "port: 5432 | port: &loop {a: *loop} | nested too deep"
      })
  void aMistakeIsNamedWithItsLineAndNoSecret(String sound, String mistaken, String message) {
    Throwable thrown = catchThrowable(() -> read(SOUND.replace(sound, mistaken)));
    assertThat(thrown).isInstanceOf(LockstepException.class).hasMessageContaining(message);
    assertThat(ExceptionUtils.stringifyException(thrown)).doesNotContain("hunter2");
  }

  @Test
  void aFileThatIsNoPipelineIsNamed() {
    assertThatThrownBy(() -> read("")).hasMessageContaining("is empty");
    assertThatThrownBy(() -> read("#".repeat(2 << 20))).hasMessageContaining("larger than 1 MB");
    assertThatThrownBy(() -> read("source: " + "[".repeat(100_000)))
        .hasMessageContaining("not valid YAML");
    assertThatThrownBy(
            () ->
                PipelineFile.read(
                    write(new byte[] {'a', (byte) 0xe9, 'b', 'c'}), Map.of(), Map.of()))
        .hasMessageContaining("not UTF-8");
    assertThatThrownBy(() -> PipelineFile.read(folder.resolve("none.yaml"), Map.of(), Map.of()))
        .hasMessageContaining("does not exist");
  }

  private Pipeline read(String text) throws IOException {
    return PipelineFile.read(write(text.getBytes(UTF_8)), Map.of("PGPASSWORD", ""), Map.of());
  }

  private Path write(byte[] bytes) throws IOException {
    return Files.write(folder.resolve("pipeline.yaml"), bytes);
  }
}
