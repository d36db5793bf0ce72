package dev.lockstep.e2e.soak;

import dev.lockstep.lock.testing.Cable;
import dev.lockstep.lock.testing.Relay;
import dev.lockstep.table.internal.storage.Storage;
import dev.lockstep.table.testing.S3Proxy;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import org.apache.flink.util.function.ThrowingRunnable;

/** Draws faults at random. Each has one victim, lasts for a time, and then ends. */
final class Faults {
  /** Longer than each lease, session and heartbeat. */
  private static final Duration LONG_PAUSE = Duration.ofMinutes(3);

  /** Faults of one victim take turns. */
  record Fault(String kind, String victim, ThrowingRunnable<Exception> action) {}

  private final Deployment deployment;
  private final Random random;

  Faults(Deployment deployment, Random random) {
    this.deployment = deployment;
    this.random = random;
  }

  Fault next() {
    Duration time = Duration.ofMillis(random.nextInt(1 << random.nextInt(10, 16)));
    Service service = pick(deployment.services);
    Database database = pick(deployment.databases);
    S3Proxy.Fault spoiling =
        pick(
            List.of(
                S3Proxy.Fault.SLOW_DOWN,
                S3Proxy.Fault.LOST_REQUEST,
                S3Proxy.Fault.LOST_REPLY,
                S3Proxy.Fault.CUT_REPLY,
                S3Proxy.Fault.FALSE_ERROR));
    Random requests = new Random(random.nextLong());
    Cable cable = deployment.zooKeeperCable;
    Relay s3 = deployment.s3Relay;
    Fault kill = new Fault("kill -9", service.name, service::kill);
    return pick(
        List.of(
            kill,
            kill,
            new Fault("lost state", service.name, () -> loseState(service)),
            new Fault("pause", service.name, () -> Signals.pause(service.process(), time)),
            new Fault("full disk", service.name, () -> Signals.fillDisk(service.process(), time)),
            new Fault(
                "pause",
                database.name,
                () -> database.suffer(() -> Signals.pause(database.process(), time))),
            new Fault("restart", database.name, () -> database.suffer(database::crashAndStart)),
            new Fault("failover", database.name, () -> database.suffer(database::failOver)),
            lasting(time, "cut", database.name, database.relay::cut, database.relay::reconnect),
            lasting(
                time, "silence", database.name, database.relay::silence, database.relay::reconnect),
            new Fault("pause", "s3", () -> Signals.pause(deployment.s3.process(), time)),
            lasting(time, "cut", "s3", s3::cut, s3::reconnect),
            lasting(time, "silence", "s3", s3::silence, s3::reconnect),
            spoiled(
                time,
                "full disk",
                request ->
                    request.method().equals("PUT") ? S3Proxy.Fault.FULL : S3Proxy.Fault.NONE),
            spoiled(
                time,
                "spoiled requests",
                request -> requests.nextInt(4) == 0 ? spoiling : S3Proxy.Fault.NONE),
            lasting(time, "cut", "zookeeper", cable::cut, cable::reconnect),
            lasting(time, "silence", "zookeeper", cable::silence, cable::reconnect),
            new Fault("failover", "zookeeper", deployment.zooKeeper::loseLeader)));
  }

  /** Of all of Lockstep's processes or of one, which others then work around. */
  List<Fault> longPause() {
    return (random.nextBoolean() ? deployment.services : List.of(pick(deployment.services)))
        .stream()
            .map(
                service ->
                    new Fault(
                        "pause for minutes",
                        service.name,
                        () -> Signals.pause(service.process(), LONG_PAUSE)))
            .toList();
  }

  /** All that the warehouse has of running pipelines goes too. */
  private void loseState(Service service) throws IOException {
    service.killAndLoseState();
    for (Storage.Entry entry : deployment.storage.walk("_lockstep/pipelines")) {
      deployment.storage.delete(entry.path());
    }
  }

  private Fault spoiled(
      Duration time, String kind, Function<S3Proxy.Request, S3Proxy.Fault> policy) {
    S3Proxy proxy = deployment.s3Proxy;
    return lasting(
        time,
        kind,
        "s3",
        () -> proxy.decideBy(policy),
        () -> proxy.decideBy(request -> S3Proxy.Fault.NONE));
  }

  private static Fault lasting(
      Duration time, String kind, String victim, Runnable begin, Runnable end) {
    return new Fault(
        kind,
        victim,
        () -> {
          begin.run();
          Thread.sleep(time.toMillis());
          end.run();
        });
  }

  private <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
