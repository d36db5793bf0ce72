package dev.lockstep.e2e.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.lockstep.cli.internal.command.Cli;
import dev.lockstep.server.internal.access.ServerOptions;
import dev.lockstep.sink.internal.sql.SqlOptions;
import dev.lockstep.sql.internal.SessionOptions;
import java.io.IOException;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;

/** Each line of {@code compatibility/api.txt} is a promise: one may be added, and none may go. */
class PublicApiTest {
  private static final List<Class<?>> TYPES =
      new ClassFileImporter()
              .withImportOption(
                  location ->
                      !location.contains("-tests.jar")
                          && !location.contains("/test-classes/")
                          && !location.contains("/internal/"))
              .importPackages("dev.lockstep")
              .stream()
              .<Class<?>>map(JavaClass::reflect)
              .filter(PublicApiTest::isPublic)
              .toList();

  @Test
  void theApiIsAsPromised() throws Exception {
    NavigableSet<String> api = new TreeSet<>();
    for (Class<?> type : TYPES) {
      api.add(type.toGenericString());
      Stream.of(type.getDeclaredConstructors(), type.getDeclaredMethods())
          .flatMap(Arrays::stream)
          .filter(member -> Modifier.isPublic(member.getModifiers()) && !member.isSynthetic())
          .map(Executable::toGenericString)
          .forEach(api::add);
      Arrays.stream(type.getFields()).map(Field::toGenericString).forEach(api::add);
    }
    Stream.of(SqlOptions.ALL, SessionOptions.ALL, ServerOptions.ALL)
        .flatMap(List::stream)
        .forEach(option -> api.add("option " + option.key()));
    for (Class<?> command : Cli.COMMANDS) {
      CommandLine.Model.CommandSpec spec = new CommandLine(command).getCommandSpec();
      spec.optionsMap().keySet().forEach(flag -> api.add("command " + spec.name() + " " + flag));
    }
    Files.write(Path.of("target/api.txt"), api);

    assertThat(api)
        .as("what is now in target/api.txt")
        .containsExactlyElementsOf(Files.readAllLines(Path.of("compatibility/api.txt")));
  }

  @Test
  void theManualListsEveryPublicType() throws IOException {
    assertThat(Path.of("../../docs/compatibility.md"))
        .content()
        .contains(
            TYPES.stream()
                .filter(type -> type.getEnclosingClass() == null)
                .map(type -> "`" + type.getSimpleName() + "`")
                .toList());
  }

  private static boolean isPublic(Class<?> type) {
    return type == null
        || (Modifier.isPublic(type.getModifiers()) && isPublic(type.getEnclosingClass()));
  }
}
