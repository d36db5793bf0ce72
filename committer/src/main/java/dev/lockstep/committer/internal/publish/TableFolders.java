package dev.lockstep.committer.internal.publish;

import dev.lockstep.table.TableName;
import java.util.Collection;

/** Picks a new table's folder. Whatever the table is called, that is two plain names deep. */
public final class TableFolders {
  private static final int LONGEST_NAME = 64;

  private TableFolders() {}

  /** Names that differ only in letter case count as taken, as some file systems have it. */
  static String choose(TableName name, int id, Collection<String> taken) {
    String database = plain(name.database());
    String folder =
        (database.equalsIgnoreCase("_lockstep") ? database + "_" : database)
            + "/"
            + plain(name.table());
    while (taken.stream().anyMatch(folder::equalsIgnoreCase)) {
      folder += "_" + id;
    }
    return folder;
  }

  /** Any text as a short name that is safe in a path. Different texts may give the same. */
  public static String plain(String part) {
    String safe = part.replaceAll("[^A-Za-z0-9_-]", "_");
    return safe.substring(0, Math.min(safe.length(), LONGEST_NAME));
  }
}
