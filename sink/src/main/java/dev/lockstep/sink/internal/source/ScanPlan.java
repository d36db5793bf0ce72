package dev.lockstep.sink.internal.source;

import dev.lockstep.committer.internal.read.Slice;
import dev.lockstep.table.internal.scan.StoredFilter;
import dev.lockstep.table.internal.schema.TableLayout;
import java.util.List;

/**
 * A read, as it was planned.
 *
 * @param warehouse the warehouse's id
 * @param view the table under the query's names and types
 * @param filters only spare work: Flink applies them again
 * @param limit how many rows are enough
 * @param batch whether it runs without checkpoints, and so need not be able to resume
 */
public record ScanPlan(
    String warehouse,
    TableLayout view,
    List<String> columns,
    List<StoredFilter> filters,
    long limit,
    Span span,
    List<Slice> slices,
    boolean batch) {}
