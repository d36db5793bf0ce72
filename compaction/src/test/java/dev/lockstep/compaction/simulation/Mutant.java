package dev.lockstep.compaction.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.LongFunction;
import javax.tools.ToolProvider;

/** The product with one piece of its source changed. */
final class Mutant extends ClassLoader {
  private final Path classes;

  /** Compiles a changed copy of a file under {@code committer/internal} into a folder. */
  Mutant(Path folder, String file, String sound, String broken) throws IOException {
    super(Mutant.class.getClassLoader());
    classes = folder;
    String source =
        Files.readString(
            Path.of("../committer/src/main/java/dev/lockstep/committer/internal", file));
    assertThat(source).containsOnlyOnce(sound);
    Path changed =
        Files.writeString(
            folder.resolve(Path.of(file).getFileName()), source.replace(sound, broken));
    assertThat(
            ToolProvider.getSystemJavaCompiler()
                .run(null, null, null, "-proc:none", "-d", folder.toString(), changed.toString()))
        .isZero();
  }

  @SuppressWarnings("unchecked")
  LongFunction<Map<String, Integer>> simulation() throws ReflectiveOperationException {
    return (LongFunction<Map<String, Integer>>)
        loadClass(Simulation.class.getName()).getConstructor().newInstance();
  }

  @Override
  protected synchronized Class<?> loadClass(String name, boolean resolve)
      throws ClassNotFoundException {
    if (!name.matches("dev\\.lockstep\\.(committer|compaction)\\..*")) {
      return super.loadClass(name, resolve);
    }
    Class<?> loaded = findLoadedClass(name);
    if (loaded != null) {
      return loaded;
    }
    String file = name.replace('.', '/') + ".class";
    try (InputStream in =
        Files.exists(classes.resolve(file))
            ? Files.newInputStream(classes.resolve(file))
            : getParent().getResourceAsStream(file)) {
      if (in == null) {
        throw new ClassNotFoundException(name);
      }
      byte[] bytes = in.readAllBytes();
      return defineClass(name, bytes, 0, bytes.length);
    } catch (IOException e) {
      throw new ClassNotFoundException(name, e);
    }
  }
}
