package dev.lockstep.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.lockstep.cli.testing.PipelineText;
import dev.lockstep.jobs.internal.pipeline.Pipeline;
import dev.lockstep.jobs.internal.pipeline.PipelineFile;
import dev.lockstep.mysql.internal.MySql;
import dev.lockstep.mysql.internal.MySqlServer;
import dev.lockstep.postgres.internal.Postgres;
import dev.lockstep.postgres.internal.PostgresServer;
import dev.lockstep.source.internal.load.Reload;
import dev.lockstep.source.internal.transform.TableMapping;
import dev.lockstep.source.internal.transform.TableSelection;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableName;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.LongStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.InstantiationUtil;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PipelineFileTest {
  private static final String SOUND =
      PipelineText.of(new PostgresServer("", 5432, "bank", "postgres", Map.of()), Path.of("lake"));

  @TempDir Path folder;

  @Test
  void aSecretStaysTheTextThatItIsAndIsNotPrinted() throws IOException {
    String secret = "a: b\n#${HOME} $1 \\";
    Pipeline pipeline =
        PipelineFile.read(write(SOUND.getBytes(UTF_8)), Map.of("PGPASSWORD", secret), Map.of());
    assertThat(serverOf(pipeline).driver()).containsEntry("password", secret);
    assertThat(pipeline.toString()).doesNotContain("HOME");

    assertThat(serverOf(read(SOUND.replace("${PGPASSWORD}", "007"))).driver())
        .containsEntry("password", "007");
    assertThat(serverOf(read(SOUND.replace("${PGPASSWORD}", "$${KEPT}"))).driver())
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
    assertThat(serverOf(pipeline)).hasToString("127.0.0.1:5433/bank");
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
                .selection()
                .tableOptions()
                .asMap())
        .containsEntry("buckets", "2");
    Pipeline pipeline =
        PipelineFile.read(
            file, Map.of("PGPASSWORD", ""), Map.of("warehouse", "other", "buckets", "8"));
    assertThat(pipeline.warehouse()).isEqualTo("other");
    assertThat(pipeline.source().selection().tableOptions().asMap()).containsEntry("buckets", "8");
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
        "port: 5432 | scan.startup.mode: timestamp | must be 'initial' or 'snapshot' or"
            + " 'latest-offset', not",
        "port: 5432 | scan.startup.mode: specific-offset | must be 'initial'",
        "port: 5432 | server-id: 5400 | Unknown option 'server-id'",
        "type: postgres | type: mysql | Unknown option 'slot.name'",
        "parallelism: 2 | schema.change.behavior: follow | must be evolve or try_evolve or lenient",
        "slot.name: bank | name: x | line 1: Option 'slot.name' is required",
        "type: postgres | type: oracle | must be kafka or mysql or postgres",
        "type: lockstep | table.properties.buckets: 3 | a power of two",
        "pipeline: | model: | line 12: The section 'model' is not supported",
        "bank.public.\\.* | bank.public.* | line 7: 'bank.public.*' is not a table pattern",
        "bank.public.\\.* | public.t | A pipeline reads one database",
        "bank.public.\\.* | a.b.c,d.e.f | A pipeline reads one database",
        "${PGPASSWORD} | ${UNSET} | line 6: The environment variable UNSET is not set",
        "${PGPASSWORD} | *hunter2 | line 6: This is not valid YAML",
        "${PGPASSWORD} | 'hunter2 | starts at line 6",
        "${PGPASSWORD} | {hunter2} | line 6: Expected a plain value",
        "password: ${PGPASSWORD} | password:hunter2 | line 6",
        "`  port` | `\tport` | line 4: This is not valid YAML",
        "port: 5432 | <<: {port: 5432} | line 4: Merge keys",
        "port: 5432 | port: &loop [*loop, *loop] | line 4: Expected a plain value",
        "port: 5432 | port: &loop {a: *loop, b: *loop} | nested too deep"
      })
  void aMistakeIsNamedWithItsLineAndNoSecret(String sound, String mistaken, String message) {
    Throwable thrown = catchThrowable(() -> read(SOUND.replace(sound, mistaken)));
    assertThat(thrown).isInstanceOf(LockstepException.class).hasMessageContaining(message);
    assertThat(ExceptionUtils.stringifyException(thrown)).doesNotContain("hunter2");
  }

  /** PATH, which is always set, plays the secret. */
  @Test
  void noVariableReachesTheJobGraphFilledIn() throws IOException {
    String text =
        SOUND
            .replace("${PGPASSWORD}", "a${PATH}\n  jdbc.properties.options: b${PATH}")
            .replace("username: postgres", "username: c${PATH}")
            .replace(
                "pipeline:\n",
"""
transform:
  - source-table: public.t
    projection: HMAC_SHA256(id) AS id
pipeline:
  hash.secret: g${PATH}
""")
            .replace(
                "warehouse: lake",
                """
                warehouse: d${PATH}
                  mirror.formats: iceberg
                  mirror.iceberg.catalog.type: rest
                  mirror.iceberg.catalog.uri: jdbc:none:?password=e${PATH}
                  mirror.iceberg.catalog.header.Authorization: ${PATH}\
                """);
    Pipeline pipeline =
        PipelineFile.open(write(text.getBytes(UTF_8))).pipeline(Map.of("writer.name", "f${PATH}"));

    String graph = graphOf(pipeline);

    String secret = System.getenv("PATH");
    assertThat(graph.contains(secret)).isFalse();
    for (char place = 'a'; place <= 'g'; place++) {
      assertThat(graph.contains(place + "${PATH}")).as("%s", place).isTrue();
    }
    assertThat(serverOf(pipeline).driver()).containsEntry("password", "a" + secret);
    assertThat(pipeline.writerName()).isEqualTo("f" + secret);
  }

  @ParameterizedTest
  @ValueSource(strings = {"5432", "bank.public.\\.*", "slot.name: bank"})
  void anErrorNamesAVariableAndNotItsValue(String sound) throws IOException {
    Path file =
        write(
            SOUND.replace("${PGPASSWORD}", "x").replace(sound, sound + "(${PATH}").getBytes(UTF_8));

    Throwable thrown = catchThrowable(() -> PipelineFile.open(file).pipeline(Map.of()));

    assertThat(thrown).hasMessageContaining("${PATH}");
    assertThat(ExceptionUtils.stringifyException(thrown)).doesNotContain(System.getenv("PATH"));
  }

  @Test
  void aliasesWorkUntilTheyOutgrowAFile() throws IOException {
    String aliased =
        SOUND.replace("name: test", "name: *slot").replace("slot.name:", "slot.name: &slot");
    assertThat(read(aliased).name()).isEqualTo("bank");

    for (String leaf : List.of("{k: v}", "{}")) {
      StringBuilder doubling = new StringBuilder("type: lockstep\n  a0: &a0 " + leaf);
      for (int n = 1; n <= 25; n++) {
        doubling.append("\n  a%d: &a%1$d {x: *a%d, y: *a%2$d}".formatted(n, n - 1));
      }
      assertThatThrownBy(() -> read(SOUND.replace("type: lockstep", doubling)))
          .hasMessageContainingAll("aliases", "1 MB");
    }
    String repeated = "a: &a " + "x".repeat(400_000) + "\n  b: [" + "*a, ".repeat(100_000) + "c]";
    assertThatThrownBy(() -> read(SOUND.replace("type: lockstep", repeated)))
        .hasMessageContainingAll("aliases", "1 MB");
    String many = "a: &a {k: v}\n  b: [" + "*a, ".repeat(100) + "c]";
    assertThatThrownBy(() -> read(SOUND.replace("type: lockstep", many)))
        .hasMessageContaining("more than 50 aliases");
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

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "filter: id > '1 | line 17: At line 1, column 6: Syntax error: this quote is never closed",
        "projection: id, upper(name) | with AS and a name: not 'upper ( name )'",
        "projection: id, 1 AS id | names a column twice",
        "projection: HMAC_SHA256(id) AS id | needs a secret",
        "exclude-columns: upper(id) | not 'upper(id)'",
        "primary-keys: id, id | names a column twice",
        "table-options: bucket=4 | Did you mean 'buckets'?",
        "table-options: buckets=2,buckets=4 | sets an option twice",
        "converter-after-transform: SOFT_DELETE | Unknown option 'converter-after-transform'"
      })
  void aTransformThatIsNotSupportedIsRefused(String line, String message) {
    assertThatThrownBy(
            () -> read(SOUND + "transform:\n  -\n    " + line + "\n    source-table: public.t"))
        .hasMessageContaining(message);
  }

  @Test
  void theFirstTransformThatMatchesDecides() throws IOException {
    TableSelection selection =
        read(SOUND
                + """
                transform:
                  - source-table: public.t
                    projection: " id ,`a,``b`, größe"
                    primary-keys: [id]
                    table-options: "buckets = 8; ordering.field=größe"
                    table-options.delimiter: ;
                  - {source-table: 'public.\\.*', projection: \\*, partition-keys: day}
                """)
            .source()
            .selection();
    TableMapping first = selection.mappingFor(TableName.parse("public.t"));
    assertThat(first.chosen()).containsExactly("id", "a,`b", "größe");
    assertThat(first.options()).isEqualTo(Map.of("buckets", "8", "ordering.field", "größe"));
    assertThat(first.partition()).isEmpty();
    assertThat(first.bucketsFor(1L << 40)).isEqualTo(8);
    assertThat(selection.mappingFor(TableName.parse("public.u")).partition())
        .containsExactly("day");
    assertThat(
            LongStream.of(0, 255, 256, 1023, 1024, 1 << 30)
                .map(
                    megabytes ->
                        selection.mappingFor(TableName.parse("x.y")).bucketsFor(megabytes << 20)))
        .containsExactly(1L, 1L, 2L, 4L, 8L, 1024L);
  }

  @Test
  void aFileForMySqlTakesFlinkCdcsSpellings() throws IOException {
    String sound =
        PipelineText.of(
            new MySqlServer("", 3306, "", Map.of()),
            "shop",
            Path.of("lake"),
            "server-id: 5400-5404",
            "server-time-zone: UTC",
            "connect.timeout: 30 s",
            "#");
    String uuid = "3E11FA47-71CA-11E1-9E33-C80AA9429562";
    String from = "scan.startup.mode: Specific-Offset\n  scan.startup.specific-offset.gtid-set: ";
    assertThat(
            read(sound.replace("#", from + uuid + ":1-5"))
                .source()
                .connector()
                .startPosition("the log's end"))
        .isEqualTo(uuid.toLowerCase(Locale.ROOT) + ":1-5");
    assertThat(((MySql) read(sound).source().connector()).serverId()).isEqualTo(5400);
    assertThatThrownBy(() -> read(sound.replace("#", from + uuid)))
        .hasMessageContaining("not a set of GTIDs");
    assertThatThrownBy(() -> read(sound.replace("#", "scan.startup.mode: specific-offset")))
        .hasMessageContaining("go together");
    assertThatThrownBy(() -> read(sound.replace("shop.", "shop.public.")))
        .hasMessageContaining("has two parts");
  }

  private static PostgresServer serverOf(Pipeline pipeline) {
    return ((Postgres) pipeline.source().connector()).server();
  }

  private Pipeline read(String text) throws IOException {
    return PipelineFile.read(write(text.getBytes(UTF_8)), Map.of("PGPASSWORD", ""), Map.of());
  }

  private Path write(byte[] bytes) throws IOException {
    return Files.write(folder.resolve("pipeline.yaml"), bytes);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "properties.securty.protocol: SSL | Did you mean 'security.protocol'?",
        "properties.security.protocol: hunter2 | 'properties.security.protocol' must be",
        "properties.isolation.level: read_uncommitted | Lockstep sets 'properties.isolation.level'"
            + " itself",
        "password: hunter2 | 'username' and 'password' go together",
        "transactions: never | must be 'required' or 'optional'",
        "scan.startup.mode: snapshot | must be 'initial' or 'latest-offset'"
      })
  void aMistakeInAKafkaSourceIsNamedToo(String line, String message) {
    Throwable thrown =
        catchThrowable(
            () ->
                read(
                    PipelineText.ofKafka(
                        "127.0.0.1:9092", "bank", "public", Path.of("lake"), line)));
    assertThat(thrown)
        .isInstanceOf(LockstepException.class)
        .hasMessageContainingAll("line 6", message);
    assertThat(ExceptionUtils.stringifyException(thrown)).doesNotContain("hunter2");
  }

  @Test
  void noneOfKafkasSecretsReachesTheJobGraph() throws IOException {
    String text =
        PipelineText.ofKafka(
            "127.0.0.1:9092",
            "bank",
            "public",
            Path.of("lake"),
            "properties.sasl.jaas.config: a${PATH}",
            "properties.ssl.key.password: b${PATH}");

    String graph = graphOf(PipelineFile.open(write(text.getBytes(UTF_8))).pipeline(Map.of()));

    assertThat(graph.contains(System.getenv("PATH"))).isFalse();
    assertThat(graph.contains("a${PATH}") && graph.contains("b${PATH}")).isTrue();
  }

  private static String graphOf(Pipeline pipeline) throws IOException {
    StreamExecutionEnvironment job = new StreamExecutionEnvironment();
    job.enableCheckpointing(1000);
    pipeline.addTo(job, Reload.of(false, List.of()));
    return new String(
        InstantiationUtil.serializeObject(job.getStreamGraph().getJobGraph()), ISO_8859_1);
  }
}
