package dev.lockstep.mirror.internal;

import dev.lockstep.mirror.internal.iceberg.IcebergCatalog;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.config.Option;
import dev.lockstep.table.internal.config.Options;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/** The options of mirrors. */
public final class MirrorOptions {
  public static final Option<Set<Format>> FORMATS =
      Option.of(
              "mirror.formats",
              "iceberg, delta, both with a comma between them, or none",
              MirrorOptions::formats)
          .withDefault(Set.of());

  /** From the start of one round to the start of the next. */
  public static final Option<Duration> INTERVAL =
      Option.duration("mirror.interval")
          .restrictedTo(
              "a duration from 10ms to 1d",
              time ->
                  time.compareTo(Duration.ofMillis(10)) >= 0
                      && time.compareTo(Duration.ofDays(1)) <= 0)
          .withDefault(Duration.ofSeconds(2));

  public static final Option<Integer> ICEBERG_VERSION =
      Option.integer("mirror.iceberg.format-version", 2, 3).withDefault(2);

  public static final Option<Boolean> ICEBERG_TAGS =
      Option.flag("mirror.iceberg.tags").withDefault(true);

  /** The properties of an Iceberg catalog, as Iceberg spells them. */
  public static final Option<String> ICEBERG_CATALOG = Option.family("mirror.iceberg.catalog.");

  public static final List<Option<?>> ALL =
      List.of(FORMATS, INTERVAL, ICEBERG_VERSION, ICEBERG_TAGS, ICEBERG_CATALOG);

  private MirrorOptions() {}

  /** Whether anything is to be mirrored. Refuses options that do not go together. */
  public static boolean areOn(Options options) {
    Map<String, String> catalog = options.all(ICEBERG_CATALOG);
    if (!catalog.isEmpty()) {
      if (!options.get(FORMATS).contains(Format.ICEBERG)) {
        throw new LockstepException(
            "An Iceberg catalog is set, but no Iceberg mirror. Add iceberg to 'mirror.formats'.");
      }
      IcebergCatalog.requireKnown(catalog);
    }
    return !options.get(FORMATS).isEmpty();
  }

  private static Set<Format> formats(String text) {
    Set<Format> formats = EnumSet.noneOf(Format.class);
    if (!text.strip().equalsIgnoreCase("none")) {
      for (String name : text.split("[,;]", -1)) {
        formats.add(Format.valueOf(name.strip().toUpperCase(Locale.ROOT)));
      }
    }
    return formats;
  }
}
