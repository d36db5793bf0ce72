package dev.lockstep.e2e.mirror;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.committer.internal.read.StateSnapshot;
import dev.lockstep.committer.internal.read.VisibleTable;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.mirror.internal.Format;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.storage.LocalStorage;
import dev.lockstep.table.testing.S3Server;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** The stock readers that a mirror is held against. */
public enum OutsideReader {
  ICEBERG(Format.ICEBERG),
  KERNEL(Format.DELTA),
  SPARK_ICEBERG(Format.ICEBERG),
  SPARK_DELTA(Format.DELTA),
  PYICEBERG(Format.ICEBERG),
  DELTALAKE(Format.DELTA);

  /** One for each format, and quick. */
  public static final List<OutsideReader> JAVA = List.of(ICEBERG, KERNEL);

  /** The Hadoop catalog's folder in a warehouse. */
  static final String ICEBERG_TREE = "_iceberg/";

  final Format format;

  OutsideReader(Format format) {
    this.format = format;
  }

  static Shown spark(String statement) throws IOException {
    return Shown.of(ReaderProcess.java().ask("spark", statement, null));
  }

  static Shown trino(String statement) throws IOException {
    return Shown.of(ReaderProcess.trino().ask("trino", statement, null));
  }

  /** Holds that it shows a table, read by name, as our own scan of the latest commit does. */
  public void assertShows(Path lake, String table) throws IOException {
    VisibleTable ours =
        new StateSnapshot(Timeline.open(new LocalStorage(lake)).latest())
            .table(TableName.parse(table));
    read(lake, table.replace('.', '/'), null).assertEqualTo(Shown.of(ours), table + " in " + this);
  }

  /** Takes a folder below the format's root: the warehouse, or its Hadoop catalog. */
  Shown read(Path lake, String folder, Long version) throws IOException {
    String name = name().toLowerCase(Locale.ROOT);
    return switch (this) {
      case ICEBERG, KERNEL ->
          Shown.of(ReaderProcess.java().ask(name, root(lake).resolve(folder).toString(), version));
      case PYICEBERG, DELTALAKE ->
          Shown.of(
              ReaderProcess.python(name).ask(name, root(lake).resolve(folder).toString(), version));
      case SPARK_ICEBERG, SPARK_DELTA ->
          spark(
              "SELECT * FROM "
                  + inSpark(lake, folder)
                  + (version == null ? "" : " VERSION AS OF " + version));
    };
  }

  /** What Spark calls a table. */
  String inSpark(Path lake, String folder) throws IOException {
    if (format == Format.DELTA) {
      return "delta.`" + lake.resolve(folder) + "`";
    }
    String catalog = "lake" + Integer.toUnsignedString(lake.hashCode());
    for (String setting :
        List.of(
            "` = org.apache.iceberg.spark.SparkCatalog",
            ".type` = hadoop",
            ".cache-enabled` = false",
            ".warehouse` = " + root(lake))) {
      spark("SET `spark.sql.catalog." + catalog + setting);
    }
    return catalog + ".`" + folder.replace("/", "`.`") + "`";
  }

  /** The commit that the table of versions is at; 0 while it lists no table. */
  long commitShown(Path lake) throws IOException {
    return read(lake, "_lockstep/" + format + "_versions", null).rows().stream()
        .mapToLong(line -> Long.parseLong((String) line.get(0)))
        .max()
        .orElse(0);
  }

  /** What the table of versions leads to, at one commit. Tables are rows of text by column. */
  public record Versions(long commit, Map<TableName, List<Map<String, String>>> tables) {}

  /** Takes the URI of a warehouse on the shared S3 server. Only for the {@link #JAVA} readers. */
  public Versions readAll(String warehouse) throws IOException {
    ReaderProcess.java().ask("bucket", S3Server.shared().filerUrl(), null);
    String name = name().toLowerCase(Locale.ROOT);
    String versions =
        "%s/%s_lockstep/%s_versions"
            .formatted(warehouse, format == Format.ICEBERG ? ICEBERG_TREE : "", format);
    Map<TableName, List<Map<String, String>>> tables = new HashMap<>();
    long commit = 0;
    for (List<Object> line : Shown.of(ReaderProcess.java().ask(name, versions, null)).rows()) {
      commit = Long.parseLong((String) line.get(0));
      Shown table =
          Shown.of(
              ReaderProcess.java()
                  .ask(name, (String) line.get(2), Long.valueOf((String) line.get(3))));
      tables.put(
          TableName.parse((String) line.get(1)), table.rows().stream().map(table::named).toList());
    }
    return new Versions(commit, tables);
  }

  /** Holds that the table of versions leads to just these tables. */
  void assertShowsAll(Path lake, Map<String, Shown> expected) throws IOException {
    List<List<Object>> lines = read(lake, "_lockstep/" + format + "_versions", null).rows();
    assertThat(lines.stream().map(line -> line.get(1)))
        .containsExactlyInAnyOrderElementsOf(expected.keySet());
    for (List<Object> line : lines) {
      String folder = root(lake).relativize(Path.of(URI.create((String) line.get(2)))).toString();
      read(lake, folder, Long.valueOf((String) line.get(3)))
          .assertEqualTo(expected.get((String) line.get(1)), line + " in " + this);
    }
  }

  private Path root(Path lake) {
    return format == Format.ICEBERG ? lake.resolve(ICEBERG_TREE) : lake;
  }
}
