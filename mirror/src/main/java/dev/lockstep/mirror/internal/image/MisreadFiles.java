package dev.lockstep.mirror.internal.image;

import java.util.Set;

/** Some files must be rewritten before a format can show them. Nothing was published. */
public final class MisreadFiles extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final Set<String> paths;

  MisreadFiles(Set<String> paths) {
    super(paths.size() + " files must be rewritten first");
    this.paths = Set.copyOf(paths);
  }

  public Set<String> paths() {
    return paths;
  }
}
