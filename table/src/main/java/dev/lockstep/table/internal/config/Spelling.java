package dev.lockstep.table.internal.config;

import static java.util.stream.Collectors.joining;

import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.Locale;
import org.apache.commons.text.similarity.LevenshteinDistance;

/** Helps with a mistyped name. */
public final class Spelling {
  private static final int MOST_LISTED = 20;

  private Spelling() {}

  /** A sentence that offers the nearest known name or, if none is near, lists them. */
  public static String suggest(String typed, Collection<String> known) {
    if (known.isEmpty()) {
      return "There are none.";
    }
    String nearest = Collections.min(known, Comparator.comparingInt(name -> distance(typed, name)));
    if (distance(typed, nearest) <= Math.max(2, nearest.length() / 2)) {
      return "Did you mean '%s'?".formatted(nearest);
    }
    String listed = known.stream().sorted().limit(MOST_LISTED).collect(joining(", "));
    return "Choose from: %s%s.".formatted(listed, known.size() > MOST_LISTED ? " and more" : "");
  }

  /** Whether one name is another with a letter or two amiss. */
  public static boolean isSlip(String typed, String known) {
    return distance(typed, known) <= 2;
  }

  private static int distance(String a, String b) {
    return LevenshteinDistance.getDefaultInstance()
        .apply(a.toLowerCase(Locale.ROOT), b.toLowerCase(Locale.ROOT));
  }
}
