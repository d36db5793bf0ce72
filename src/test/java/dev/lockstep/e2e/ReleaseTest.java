package dev.lockstep.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.cli.testing.Outcome;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The release archive, unpacked far from the checkout and run by a user who owns none of it. */
class ReleaseTest {
  @TempDir Path folder;

  @Test
  void itRunsTheDemoAndWhatThatSuggests() throws Exception {

    Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxrwxrwx"));
    Path home = Dist.unpackRelease(folder);
    Path lockstep =
        Files.createSymbolicLink(folder.resolve("lockstep"), home.resolve("bin/lockstep"));

    Outcome demo =
        Dist.asAnotherUser(folder, lockstep, "demo", "--dir", "my demo%é", "--seconds", "2");
    assertThat(demo.lines())
        .anyMatch(line -> line.startsWith("OK: all "))
        .anyMatch(line -> line.contains("COMPLETED"));
    assertThat(demo.err()).contains("kill -9", "bin/lockstep verify -w 'my demo%é/lake'");
    assertThat(Dist.asAnotherUser(folder, lockstep, "verify", "-w", "my demo%é/lake").lines())
        .singleElement()
        .asString()
        .startsWith("Sound");
    assertThat(
            Dist.asAnotherUser(folder, lockstep, "scan", "-w", "my demo%é/lake", "bank.accounts")
                .lines())
        .hasSize(1001);

    assertThat(
            Dist.asAnotherUser(
                    folder,
                    "bash",
                    "-c",
                    "source \"$0\"; COMP_WORDS=(lockstep repo); COMP_CWORD=1; COMP_LINE='lockstep"
                        + " repo'; _complete_lockstep; echo \"${COMPREPLY[@]}\"",
                    home.resolve("completion/lockstep.bash"))
                .lines())
        .containsExactly("report");
    assertThat(
            List.of(
                "LICENSE",
                "NOTICE",
                "docs/operations.md",
                "kubernetes/Dockerfile",
                "flink/lockstep-flink.jar",
                "flink/lockstep-jobs.jar",
                "jdbc/lockstep-jdbc.jar"))
        .allSatisfy(file -> assertThat(home.resolve(file)).isNotEmptyFile());
    assertThat(home.resolve("licenses/THIRD-PARTY.txt"))
        .content()
        .contains("org.apache.parquet:parquet-hadoop", "com.mysql:mysql-connector-j");
    assertThat(home.resolve("licenses"))
        .isDirectoryRecursivelyContaining("glob:**/mysql-connector-j*/LICENSE*");
  }
}
