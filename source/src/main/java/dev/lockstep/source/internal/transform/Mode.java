package dev.lockstep.source.internal.transform;

import dev.lockstep.table.internal.config.Option;
import java.util.Locale;

/** What the lake keeps of the rows that the source no longer has. */
public enum Mode {
  MIRROR,
  /** A deleted row stays, with the time in {@link Replica#DELETED_AT}. */
  SOFT_DELETE,
  /** Each version goes into a second table: see {@link HistoryLayout}. */
  HISTORY;

  static final Option<Mode> OPTION =
      Option.of(
              "mode",
              "mirror, soft-delete or history",
              text -> valueOf(text.strip().toUpperCase(Locale.ROOT).replace('-', '_')))
          .withDefault(MIRROR);

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
