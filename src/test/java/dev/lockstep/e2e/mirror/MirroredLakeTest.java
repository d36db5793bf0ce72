package dev.lockstep.e2e.mirror;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.committer.internal.concurrency.TableLocks;
import dev.lockstep.committer.internal.publish.Publisher;
import dev.lockstep.committer.internal.publish.TableStatements;
import dev.lockstep.committer.internal.read.StateSnapshot;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.testing.LakeTest;
import dev.lockstep.committer.testing.TestWriter;
import dev.lockstep.jobs.testing.Outcome;
import dev.lockstep.table.internal.storage.LocalStorage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A warehouse, and commands to run on it. */
abstract class MirroredLakeTest extends LakeTest {
  final Map<String, String> settings =
      new HashMap<>(
          Map.of(
              "mirror.formats",
              "iceberg,delta",
              "retention.time",
              "0s",
              "retention.min-commits",
              "1"));

  Outcome attempt(Object... command) {
    return Outcome.of(
        Stream.of(
                Stream.of(command),
                Stream.of("-w", "faulty:" + lake),
                settings.entrySet().stream().map(setting -> "-o=" + setting))
            .flatMap(part -> part)
            .toArray());
  }

  String lockstep(Object... command) {
    Outcome outcome = attempt(command);
    assertThat(outcome.code()).as(outcome.err()).isZero();
    return outcome.out();
  }

  StateSnapshot latest() throws IOException {
    return new StateSnapshot(Timeline.open(new LocalStorage(lake)).latest());
  }

  Publisher publisher() throws IOException {
    return new Publisher(Timeline.create(storage()), TestWriter.HASTY);
  }

  TableStatements statements() throws IOException {
    return new TableStatements(publisher(), TableLocks.NONE);
  }

  void assertShown(Collection<OutsideReader> readers, String table) throws IOException {
    for (OutsideReader reader : readers) {
      reader.assertShows(lake, table);
    }
  }

  /** Relative to the warehouse. */
  List<String> files(String pattern) throws IOException {
    try (Stream<Path> files = Files.walk(lake)) {
      return files
          .filter(Files::isRegularFile)
          .map(file -> lake.relativize(file).toString())
          .filter(path -> path.matches(pattern))
          .sorted()
          .toList();
    }
  }
}
