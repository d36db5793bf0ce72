package dev.lockstep.committer.internal.publish;

import dev.lockstep.table.internal.scan.StoredFilter;
import dev.lockstep.table.internal.schema.TableLayout;
import java.util.List;

/**
 * A scan that a batch job's rows were made from. They may land only if it would still find the
 * same.
 */
public record Read(TableLayout table, long commit, List<StoredFilter> filters) {}
