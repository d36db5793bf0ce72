package dev.lockstep.committer;

import dev.lockstep.table.TableName;

/** Another commit got in a transaction's way. It was rolled back, and can be run again. */
public final class ConflictException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final TableName table;
  private final long winningCommit;

  public ConflictException(String message, TableName table, long winningCommit) {
    super(message);
    this.table = table;
    this.winningCommit = winningCommit;
  }

  public TableName table() {
    return table;
  }

  public long winningCommit() {
    return winningCommit;
  }
}
