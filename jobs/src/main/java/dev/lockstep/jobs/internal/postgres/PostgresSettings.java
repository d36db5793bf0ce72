package dev.lockstep.jobs.internal.postgres;

import dev.lockstep.jobs.internal.pipeline.TableSelection;
import dev.lockstep.table.internal.config.Options;
import java.io.Serializable;

/**
 * What a pipeline reads from PostgreSQL.
 *
 * @param tableOptions those of every lake table
 * @param chunkRows how many rows of the initial load one subtask reads at a time
 */
public record PostgresSettings(
    Database database,
    String pipeline,
    String slot,
    String publication,
    TableSelection selection,
    Options tableOptions,
    int chunkRows)
    implements Serializable {}
