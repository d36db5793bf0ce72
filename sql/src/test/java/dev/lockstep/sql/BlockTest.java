package dev.lockstep.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.sql.internal.text.Script;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Variables, IF and SIGNAL in atomic blocks. */
class BlockTest extends SqlTest {
  private static final String TRANSFER =
      """
      BEGIN ATOMIC
        DECLARE amount BIGINT DEFAULT ?;
        DECLARE balance, fee BIGINT;
        SELECT cents INTO balance FROM wallets WHERE owner = ?;
        IF balance IS NULL THEN
          SIGNAL SQLSTATE '45001';
        ELSEIF balance < amount THEN
          SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'short by ' || (amount - balance);
        ELSE
          SET fee = 1;
          IF amount > 100 THEN SET fee = CASE WHEN amount > 500 THEN 0 ELSE fee * 2 END; END IF;
        END IF;
        UPDATE wallets SET cents = balance - amount - fee WHERE owner = ?;
        INSERT INTO moves (payer, cents) VALUES (?, amount);
        SELECT fee, balance - amount - fee AS rest;
      END\
      """;

  @BeforeEach
  void open() throws SQLException {
    openWallets();
  }

  @Test
  void aStoredProcedureCanBePorted() throws SQLException {
    assertThat(transfer(1, 100)).containsExactly("1|899");
    assertThat(transfer(1, 200)).containsExactly("2|697");
    assertThatThrownBy(() -> transfer(1, 700))
        .hasMessage("short by 3")
        .extracting("SQLState")
        .isEqualTo("45000");
    assertThatThrownBy(() -> transfer(9, 1)).extracting("SQLState").isEqualTo("45001");
    assertThat(
            query(
                "SELECT cents FROM wallets WHERE owner = 1 UNION ALL SELECT sum(cents) FROM moves"))
        .containsExactly("697", "300");
  }

  @Test
  void aBlockThatRunsAgainStartsWithFreshVariables() throws SQLException {
    Connection other = connect("retry.max-attempts=2");
    beforeNextCommit(
        () ->
            assertThatCode(() -> sql(other, "UPDATE wallets SET cents = 500 WHERE owner = 1"))
                .doesNotThrowAnyException());
    assertThat(
            query(
                "BEGIN ATOMIC DECLARE n INT DEFAULT 1; SET n = n + (SELECT cents FROM wallets WHERE"
                    + " owner = 1); UPDATE wallets SET cents = n WHERE owner = 1; SELECT n; END"))
        .containsExactly("501");
  }

  @Test
  void aMistakeIsNamedAndChangesNothing() throws SQLException {
    answers(
        """
        BEGIN ATOMIC DECLARE cents INT DEFAULT 5; UPDATE wallets SET cents = cents + 1; END => error both a variable and a column
        BEGIN ATOMIC DECLARE n INT; SELECT owner AS n FROM wallets ORDER BY n; END => error both a variable and a column
        BEGIN ATOMIC DECLARE n INT; DECLARE N INT; END => error declared twice
        BEGIN ATOMIC DELETE FROM wallets; DECLARE n INT; END => error must come before
        BEGIN ATOMIC DELETE FROM wallets; SET n = 1; END => error no variable 'n'
        BEGIN ATOMIC DECLARE n INT; SELECT owner INTO n FROM wallets; END => error 21000
        BEGIN ATOMIC DECLARE n INT; SELECT 1, 2 INTO n; END => error 2 columns and 1 variable
        BEGIN ATOMIC DECLARE n TINYINT; DELETE FROM wallets; SET n = 300; END => error Variable 'n'
        BEGIN ATOMIC IF TRUE THEN DELETE FROM wallets; END => error expected END IF
        BEGIN ATOMIC DELETE FROM wallets; SIGNAL SQLSTATE '00000'; END => error an error's SQLSTATE
        BEGIN ATOMIC DELETE FROM wallets; SIGNAL SQLSTATE '45000'; END => error 45000
        SELECT sum(cents) FROM wallets => 4000
        """);
  }

  @Test
  void aViewAndACheckDoNotSeeVariables() throws SQLException {
    sql("CREATE VIEW total AS SELECT sum(cents) AS s FROM wallets");
    assertThat(
            query(
                "BEGIN ATOMIC DECLARE cents INT DEFAULT -1; INSERT INTO wallets VALUES (5, -cents);"
                    + " SELECT s, cents FROM total; END"))
        .containsExactly("4001|-1");
  }

  @Test
  void conditionsThatAreNestedTooDeeplyFailCleanly() {
    assertThat(failure("BEGIN ATOMIC " + "IF TRUE THEN ".repeat(50_000) + "SELECT 1; END"))
        .contains("too deeply");
  }

  @Test
  void aShellWaitsForTheBlocksOwnEnd() {
    assertThat(Script.isComplete("BEGIN ATOMIC IF TRUE THEN SELECT 1; END IF;")).isFalse();
    assertThat(Script.isComplete("BEGIN ATOMIC IF TRUE THEN SELECT 1; END IF; END;")).isTrue();
  }

  private List<String> transfer(long payer, long amount) throws SQLException {
    try (PreparedStatement statement = db.prepareStatement(TRANSFER)) {
      statement.setLong(1, amount);
      for (int parameter = 2; parameter <= 4; parameter++) {
        statement.setLong(parameter, payer);
      }
      return lines(statement.executeQuery());
    }
  }
}
