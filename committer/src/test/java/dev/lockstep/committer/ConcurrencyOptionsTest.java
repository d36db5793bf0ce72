package dev.lockstep.committer;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.committer.internal.concurrency.Concurrency;
import dev.lockstep.committer.internal.concurrency.ConcurrencyOptions;
import dev.lockstep.lock.internal.ZooKeeperSettings;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.config.Options;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ConcurrencyOptionsTest {
  private static final String ZOOKEEPER =
      "Hoodie.Write.Lock.Provider=org.apache.hudi.client.transaction.lock.ZookeeperBasedLockProvider"
          + " hoodie.write.lock.zookeeper.url=a,b:1 ";

  @ParameterizedTest
  @ValueSource(
      strings = {
        "single_writer",
        "OPTIMISTIC_CONCURRENCY_CONTROL",
        "Non_Blocking_Concurrency_Control"
      })
  void hudisProviderChoosesTheModeUnlessOursIsSet(String mode) {
    assertThat(parse("hoodie.write.concurrency.mode=" + mode).isPessimistic()).isFalse();
    assertThat(parse(ZOOKEEPER + "HOODIE.WRITE.CONCURRENCY.MODE=" + mode).isPessimistic()).isTrue();
    assertThat(parse(ZOOKEEPER + "concurrency.mode=Optimistic").isPessimistic()).isFalse();
  }

  @Test
  void hudisKeysFillInOurs() {
    Concurrency hudi =
        parse(
            ZOOKEEPER
                + "hoodie.write.lock.zookeeper.port=2182"
                + " hoodie.write.lock.zookeeper.base_path=/hudi"
                + " hoodie.write.lock.zookeeper.session_timeout_ms=7000"
                + " hoodie.write.lock.zookeeper.connection_timeout_ms=3000"
                + " hoodie.write.lock.max.wait.time.ms=900");
    assertThat(hudi.zooKeeper())
        .isEqualTo(
            new ZooKeeperSettings(
                "a:2182,b:1", "/hudi", Duration.ofSeconds(7), Duration.ofSeconds(3), null, false));
    assertThat(List.of(hudi.lockWait(), hudi.backoff().longest()))
        .containsOnly(Duration.ofMillis(900));
    assertThat(
            parse("hoodie.write.lock.max.wait.time.ms=900 hoodie.write.lock.wait_time_ms=50")
                .lockWait())
        .hasMillis(50);
    assertThat(parse("lock.wait-timeout=1s hoodie.write.lock.wait_time_ms=50").lockWait())
        .hasSeconds(1);
  }

  @Test
  void credentialsRestrictTheNodesAndAreNotPrinted() {
    ZooKeeperSettings settings =
        parse("lock.zookeeper.url=a lock.zookeeper.username=u lock.zookeeper.password=hunter2")
            .zooKeeper();
    assertThat(settings.restricted()).isTrue();
    assertThat(settings.toString()).doesNotContain("hunter2");
  }

  @ParameterizedTest
  @CsvSource({
    "hoodie.write.lock.provider=org.apache.hudi.aws.transaction.lock.DynamoDBBasedLockProvider,"
        + " Lockstep has no other lock",
    "concurrency.mode=pessimistic, Set lock.zookeeper.url",
    "concurrency.mode=careful, optimistic or pessimistic",
    "lock.zookeeper.url=http://a:2181, such as zk1:2181",
    "lock.wait-timeout=0s, from 1ms",
    "concurrency.mode=pessimistic lock.zookeeper.url=a lock.zookeeper.username=u, Set both",
    "hoodie.write.lock.wait_time_ms=1 HOODIE.write.lock.wait_time_ms=2, given twice"
  })
  void aMistakeIsNamed(String options, String message) {
    assertThatThrownBy(() -> parse(options))
        .isInstanceOf(LockstepException.class)
        .hasMessageContaining(message);
  }

  private static Concurrency parse(String options) {
    return new Concurrency(
        Options.parse(
            Arrays.stream(options.split(" "))
                .map(option -> option.split("="))
                .collect(toMap(pair -> pair[0], pair -> pair[1])),
            ConcurrencyOptions.ALL));
  }
}
