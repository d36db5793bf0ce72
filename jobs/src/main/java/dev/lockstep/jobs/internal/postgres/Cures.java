package dev.lockstep.jobs.internal.postgres;

/** Ways out that several errors share. Each ends a sentence. */
final class Cures {
  static final String RELOAD =
      "run the pipeline with --reload, which replaces its tables in one commit.";
  static final String EXCLUDE = "leave the table out with tables.exclude.";

  private Cures() {}
}
