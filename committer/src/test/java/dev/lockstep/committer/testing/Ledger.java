package dev.lockstep.committer.testing;

import static dev.lockstep.table.testing.PlainRows.insert;
import static dev.lockstep.table.testing.RandomValues.type;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.committer.Snapshot;
import dev.lockstep.committer.Transaction;
import dev.lockstep.committer.TransactionPlan;
import dev.lockstep.committer.Transactions;
import dev.lockstep.committer.Warehouse;
import dev.lockstep.table.TableDefinition;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Accounts and an audit table, for transactions to move money in. */
public final class Ledger {
  public static final String ACCOUNTS = "bank.accounts";
  public static final String AUDIT = "bank.audit";
  public static final TransactionPlan DECLARED = TransactionPlan.byRow().declaring(ACCOUNTS, AUDIT);

  private Ledger() {}

  public static void define(Transactions lake) throws IOException {
    lake.define(
        TableDefinition.builder(ACCOUNTS)
            .column("id", type("BIGINT"))
            .column("cents", type("BIGINT"))
            .primaryKey("id")
            .build());
    lake.define(
        TableDefinition.builder(AUDIT)
            .column("name", type("STRING"))
            .column("payer", type("BIGINT"))
            .column("payee", type("BIGINT"))
            .build());
  }

  /** An account that was never used holds nothing. */
  public static long cents(Transaction transaction, long account) throws IOException {
    return transaction.get(ACCOUNTS, account).map(row -> row.getLong(1)).orElse(0L);
  }

  /** Moves one cent. */
  public static Void transfer(Transaction transaction, String name, long payer, long payee)
      throws IOException {
    transaction.write(ACCOUNTS, insert(payer, cents(transaction, payer) - 1));
    transaction.write(ACCOUNTS, insert(payee, cents(transaction, payee) + 1));
    transaction.write(AUDIT, insert(name, payer, payee));
    return null;
  }

  /** Holds that the balances are what the audit rows make them, and returns those rows' names. */
  public static List<Object> audit(Path lake) throws IOException {
    try (Warehouse warehouse = Warehouse.open(lake.toString())) {
      Snapshot snapshot = warehouse.latest();
      List<List<Object>> transfers = Lakes.rows(snapshot, AUDIT);
      Map<Object, Object> balances = new HashMap<>();
      for (List<Object> transfer : transfers) {
        balances.put(transfer.get(1), (long) balances.getOrDefault(transfer.get(1), 0L) - 1);
        balances.put(transfer.get(2), (long) balances.getOrDefault(transfer.get(2), 0L) + 1);
      }
      assertThat(
              Lakes.rows(snapshot, ACCOUNTS).stream()
                  .collect(toMap(row -> row.get(0), row -> row.get(1))))
          .isEqualTo(balances);
      return transfers.stream().map(row -> row.get(0)).toList();
    }
  }
}
