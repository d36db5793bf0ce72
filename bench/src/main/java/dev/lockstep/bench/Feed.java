package dev.lockstep.bench;

import dev.lockstep.bench.feed.FeedRounds;
import picocli.CommandLine;

/** Entry point of {@link FeedRounds}. */
public final class Feed {
  private Feed() {}

  public static void main(String[] arguments) {
    System.exit(
        new CommandLine(new FeedRounds())
            .setCaseInsensitiveEnumValuesAllowed(true)
            .execute(arguments));
  }
}
