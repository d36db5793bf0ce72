package dev.lockstep.source.internal.load;

import static java.util.Objects.requireNonNull;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a reader's {@link Report} means for a table that is being copied. */
final class RangeReports {
  private static final Logger LOG = LoggerFactory.getLogger(RangeReports.class);

  private RangeReports() {}

  /** One of a load that was given up means nothing. */
  static void apply(
      Context context, TableLifecycle table, Load load, Load.Slot slot, Report report) {
    if (!load.equals(table.load())) {
      return;
    }
    TableStream stream = requireNonNull(table.stream());
    if (report instanceof Report.Opened opened) {
      load.opened(slot, opened);
      stream.drainBacklog();
    } else if (report instanceof Report.Copied copied) {
      load.copied(slot, copied.rows());
      copied.rescued().forEach(stream.writer::rescued);
      table.retries.looks.reset();
      context.journal.record(table);
      if (load.isComplete()) {
        table.awaitLanding();
        context.dispatcher.remove(table);
      }
    } else {
      givenUp(context, table, load, slot, (Report.Failed) report);
    }
  }

  private static void givenUp(
      Context context, TableLifecycle table, Load load, Load.Slot slot, Report.Failed failed) {
    if (failed.cause() == Report.Cause.PERMANENT) {
      table.fail(failed.message());
    } else if (failed.cause() == Report.Cause.TABLE_CHANGED) {
      table.reload("was altered while its rows were being read");
    } else if (failed.cause() == Report.Cause.UNRESCUED) {
      Alterations.beginRescuing(context, table);
      load.givenUp(slot);
      if (table.copiesOneState()) {
        table.copyAgain();
      }
    } else if (table.copiesOneState()) {
      table.loadAgain(failed.message());
    } else {
      LOG.warn("A range of {} is copied again. {}", table.name, failed.message());
      load.givenUp(slot);
      table.retries.lookFailed(context.now());
    }
  }
}
