package dev.lockstep.compaction.simulation;

import dev.lockstep.committer.testing.TestWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/** What an actor means an instant to do, in terms that owe nothing to the product. */
final class Intent {
  enum Kind {
    UPSERT,
    DELETE,
    TRUNCATE,
    HOLD_TO_JOIN,
    HOLD_TO_REPLACE,
    RELEASE
  }

  /** The row is {@code (id, value, version)}. */
  record Step(Kind kind, String table, List<Object> row) {}

  record Read(String table, Predicate<List<Object>> filter, Set<List<Object>> found) {}

  final List<Step> steps = new ArrayList<>();
  final List<Read> reads = new ArrayList<>();

  /** For an ingest, its writer as it was before it. */
  TestWriter.State after;

  /** Set once its owner has been told that it did not commit. */
  boolean refused;
}
