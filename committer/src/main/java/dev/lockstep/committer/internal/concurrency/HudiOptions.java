package dev.lockstep.committer.internal.concurrency;

import static java.util.stream.Collectors.joining;

import dev.lockstep.table.internal.config.Option;
import dev.lockstep.table.internal.config.Options;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Function;

/** Hudi's keys for the same things, in any letter case. Where both are set, ours win. */
final class HudiOptions {
  private static final String LOCK = "hoodie.write.lock.";
  private static final int WEEK_MILLIS = 7 * 24 * 3600 * 1000;

  /** Each is served by optimistic publishing, under which ingest never blocks or aborts. */
  private enum Mode {
    SINGLE_WRITER,
    OPTIMISTIC_CONCURRENCY_CONTROL,
    NON_BLOCKING_CONCURRENCY_CONTROL
  }

  private static final Option<String> PROVIDER =
      Option.text(LOCK + "provider")
          .restrictedTo(
              "Hudi's ZookeeperBasedLockProvider, or left out: Lockstep has no other lock, and is"
                  + " safe without one",
              provider ->
                  provider
                      .strip()
                      .matches("(?i)(.*\\.)?ZookeeperBased(ImplicitBasePath)?LockProvider"))
          .inAnyCase();
  private static final Option<String> URL = Option.text(LOCK + "zookeeper.url").inAnyCase();
  private static final Option<Integer> PORT =
      Option.integer(LOCK + "zookeeper.port", 1, 65_535).inAnyCase();
  private static final Option<String> BASE_PATH =
      Option.text(LOCK + "zookeeper.base_path").inAnyCase();
  private static final Option<Integer> SESSION_TIMEOUT = millis("zookeeper.session_timeout_ms");
  private static final Option<Integer> CONNECTION_TIMEOUT =
      millis("zookeeper.connection_timeout_ms");
  private static final Option<Integer> WAIT = millis("wait_time_ms");
  private static final Option<Integer> LONGEST_WAIT = millis("max.wait.time.ms");

  static final List<Option<?>> ALL =
      List.of(
          Option.choice("hoodie.write.concurrency.mode", Mode.class).inAnyCase(),
          PROVIDER,
          URL,
          PORT,
          BASE_PATH,
          SESSION_TIMEOUT,
          CONNECTION_TIMEOUT,
          WAIT,
          LONGEST_WAIT);

  private HudiOptions() {}

  /** Our concurrency options, with those that are not set taken from Hudi's. */
  static Options translate(Options given) {
    Map<String, String> ours = new HashMap<>(given.asMap());
    ours.keySet().retainAll(ConcurrencyOptions.ALL.stream().map(Option::key).toList());
    BiConsumer<Option<?>, Optional<String>> fill =
        (option, value) -> value.ifPresent(text -> ours.putIfAbsent(option.key(), text));
    Function<Option<Integer>, Optional<String>> time =
        option -> given.find(option).map(millis -> millis + "ms");
    fill.accept(ConcurrencyOptions.MODE, given.find(PROVIDER).map(provider -> "pessimistic"));
    fill.accept(
        ConcurrencyOptions.URL, given.find(URL).map(url -> withPort(url, given.find(PORT))));
    fill.accept(ConcurrencyOptions.BASE_PATH, given.find(BASE_PATH));
    fill.accept(ConcurrencyOptions.SESSION_TIMEOUT, time.apply(SESSION_TIMEOUT));
    fill.accept(ConcurrencyOptions.CONNECTION_TIMEOUT, time.apply(CONNECTION_TIMEOUT));
    fill.accept(ConcurrencyOptions.LOCK_WAIT, time.apply(WAIT).or(() -> time.apply(LONGEST_WAIT)));
    fill.accept(ConcurrencyOptions.MAX_WAIT, time.apply(LONGEST_WAIT));
    return Options.parse(ours, ConcurrencyOptions.ALL);
  }

  private static String withPort(String url, Optional<Integer> port) {
    return Arrays.stream(url.split(","))
        .map(String::strip)
        .map(
            host ->
                port.isEmpty() || host.matches(".*(:\\d+|/.*)") ? host : host + ":" + port.get())
        .collect(joining(","));
  }

  private static Option<Integer> millis(String key) {
    return Option.integer(LOCK + key, 1, WEEK_MILLIS).inAnyCase();
  }
}
