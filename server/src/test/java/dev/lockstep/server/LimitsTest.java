package dev.lockstep.server;

import static dev.lockstep.server.RawClient.message;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.google.common.primitives.Bytes;
import com.google.common.primitives.Ints;
import dev.lockstep.server.internal.types.PgType;
import dev.lockstep.table.testing.Seeds;
import java.io.IOException;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class LimitsTest extends ServerTest {
  private static final String THOUSANDS =
      "WITH d AS (SELECT * FROM (VALUES (1), (2), (3), (4), (5), (6), (7), (8), (9), (10)) v (n))"
          + " SELECT lpad('', 1000) || a.n FROM d a, d b, d c, d e";

  @Test
  void oneConnectionTooManyIsToldSo() throws Exception {
    serve("server.max-connections=2");
    connect();
    Connection second = connect();
    assertThat(failure(this::connect)).startsWith("53300").contains("server.max-connections");
    second.close();
    await().until(() -> metric("lockstep_sql_connections") == 1);
    assertThat(run(connect(), "SELECT 1")).containsExactly("1");
  }

  @Test
  void aMessageThatIsTooLargeIsRefusedBeforeItArrives() throws Exception {
    serve("server.max-message-size=16kb");
    RawClient client = closing(RawClient.loggedIn(server.sqlPort()));
    client.query("SELECT 1" + " ".repeat(16_000));
    assertThat(client.replies()).isEqualTo("TDCZ");
    client.send(Arrays.copyOf(message('Q', " ".repeat(17_000)), 5));
    assertThat(client.replies()).isEqualTo("E[54000].");
  }

  @Test
  void aRequestOrALoginThatIsTooLargeIsCutOff() throws Exception {
    assertThat(get("/metrics", "Padding", "x".repeat(30_000)).statusCode()).isEqualTo(200);
    assertThatThrownBy(() -> get("/metrics", "Padding", "x".repeat(70_000)))
        .isInstanceOf(IOException.class);
    RawClient stranger = closing(new RawClient(server.sqlPort()));
    stranger.send(Ints.toByteArray(20_000));
    assertThat(stranger.replies()).isEqualTo(".");
  }

  @Test
  void preparedStatementsAreBounded() throws Exception {
    serve("server.max-message-size=16kb");
    RawClient client = closing(RawClient.loggedIn(server.sqlPort()));
    for (int name = 0; name < 5; name++) {
      client.send(message('P', "s" + name, "SELECT 1" + " ".repeat(5000), (short) 0));
    }
    client.send(message('S'));
    assertThat(client.replies()).isEqualTo("11E[54000]Z");
  }

  @Test
  void statementsShareTheServersMemory() throws Exception {
    serve("server.memory-limit=30mb");
    Connection holder = connect("defaultRowFetchSize=1");
    holder.setAutoCommit(false);
    assertThat(holder.createStatement().executeQuery(THOUSANDS + " ORDER BY 1").next()).isTrue();
    Connection other = connect();
    assertThat(failure(() -> run(other, THOUSANDS + " ORDER BY 1")))
        .startsWith("53200")
        .contains("server.memory-limit");
    assertThat(run(other, THOUSANDS)).hasSize(10_000);
    holder.rollback();
    assertThat(run(other, THOUSANDS + " ORDER BY 1")).hasSize(10_000);
    assertThat(metric("lockstep_sql_reserved_bytes")).isZero();
  }

  @Test
  void aClientThatSendsNothingOrTakesNoRowsIsClosed() throws Exception {
    serve("server.idle-timeout=1s");
    RawClient silent = closing(RawClient.loggedIn(server.sqlPort()));
    closing(RawClient.loggedIn(server.sqlPort())).query(THOUSANDS + ", d f, d g, d h, d i");
    assertThat(silent.replies()).isEqualTo("E[57P05].");
    await().until(() -> metric("lockstep_sql_connections") == 0);
  }

  @Test
  void anIntervalThatTheBinaryFormCannotHoldIsOutOfRange() throws Exception {
    serve();
    byte[] days = HexFormat.of().parseHex("00000000000000007fffffff00000000");
    try (RawClient client = new RawClient(server.sqlPort())) {
      assertThat(
              client.allRepliesTo(
                  Bytes.concat(
                      RawClient.startup(),
                      message('P', "", "SELECT $1", (short) 1, PgType.INTERVAL.oid),
                      message(
                          'B', "", "", (short) 1, (short) 1, (short) 1, days, (short) 1, (short) 1),
                      message('E', "", 0),
                      message('S'))))
          .contains("E[22003]");
    }
  }

  /**
   * Each message of a valid exchange is damaged at random. The server must answer with an error of
   * the client's, or hang up.
   */
  @Test
  void noBytesMakeTheServerFail() throws Exception {
    serve("server.max-message-size=16kb");
    Random random = new Random(Seeds.one());
    List<Integer> oids =
        Stream.of(PgType.values()).flatMap(type -> Stream.of(type.oid, type.arrayOid)).toList();
    for (int round = 0; round < Integer.getInteger("seeds", 3000); round++) {
      byte[] value = new byte[List.of(0, 1, 2, 4, 8, 10, 16, 28).get(random.nextInt(8))];
      for (int i = 0; i < value.length; i++) {
        value[i] =
            random.nextBoolean()
                ? 0
                : (byte)
                    (random.nextBoolean()
                        ? random.nextInt()
                        : "019-.:{},\"\\x e".charAt(random.nextInt(14)));
      }
      List<byte[]> exchange =
          new ArrayList<>(
              List.of(
                  RawClient.startup(),
                  message(
                      'P',
                      "s",
                      "SELECT $1 FROM wallets",
                      (short) 1,
                      oids.get(random.nextInt(oids.size()))),
                  message('D', 'S', "s"),
                  message(
                      'B',
                      "p",
                      "s",
                      (short) 1,
                      (short) random.nextInt(2),
                      (short) 1,
                      value,
                      (short) 1,
                      (short) random.nextInt(2)),
                  message('D', 'P', "p"),
                  message('E', "p", 1),
                  message('C', 'P', "p"),
                  message('S'),
                  message('Q', "SET a = 1; BEGIN ATOMIC SELECT $1; END")));
      for (int damage = random.nextInt(3); damage > 0; damage--) {
        int victim = random.nextInt(exchange.size());
        byte[] bytes = exchange.get(victim);
        bytes[random.nextInt(bytes.length)] =
            (byte) (random.nextBoolean() ? random.nextInt() : random.nextInt(3) - 1);
        Collections.swap(
            exchange, victim, random.nextInt(8) == 0 ? random.nextInt(exchange.size()) : victim);
      }
      byte[] all = Bytes.concat(exchange.toArray(byte[][]::new));
      try (RawClient client = new RawClient(server.sqlPort())) {
        assertThat(client.allRepliesTo(all))
            .as(HexFormat.of().formatHex(all))
            .doesNotContain("XX000");
      }
    }
    await().until(() -> metric("lockstep_sql_connections") == 0);
    assertThat(metric("lockstep_sql_reserved_bytes")).isZero();
    assertThat(run(connect(), "SELECT sum(cents) FROM wallets")).containsExactly("2000");
  }
}
