package dev.lockstep.source.simulation;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;

import dev.lockstep.committer.internal.concurrency.TableLocks;
import dev.lockstep.committer.internal.publish.Ingest;
import dev.lockstep.committer.internal.publish.IngestCommitter;
import dev.lockstep.committer.internal.publish.Publisher;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.testing.TestWriter;
import dev.lockstep.sink.internal.SinkOptions;
import dev.lockstep.sink.internal.SinkSettings;
import dev.lockstep.source.internal.connector.TablePattern;
import dev.lockstep.source.internal.load.Reload;
import dev.lockstep.source.internal.load.SourceSettings;
import dev.lockstep.source.internal.runtime.PipelineFolder;
import dev.lockstep.source.internal.transform.HashSecret;
import dev.lockstep.source.internal.transform.TableSelection;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.config.Options;
import dev.lockstep.table.internal.config.TableOptions;
import dev.lockstep.table.internal.storage.Host;
import dev.lockstep.table.internal.storage.MemoryStorage;
import dev.lockstep.table.internal.storage.Storage;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.LongFunction;
import java.util.stream.Stream;

/** Runs a pipeline against the model database. One seed decides all that happens. */
public final class Simulation implements LongFunction<Map<String, Integer>> {
  static final String WRITER = "simulated";
  private static final int STEPS = 800;
  private static final int MOST_STEPS_TO_CATCH_UP = 20_000;

  /** Returns how often each kind of event happened. Throws if a guarantee was broken. */
  @Override
  public Map<String, Integer> apply(long seed) {
    Host real = Host.current();
    World world = new World(seed);
    world.enter();
    try {
      world.run();
      return world.events;
    } catch (Exception | AssertionError e) {
      throw new AssertionError("Replay with -Dseed=%d: %s".formatted(seed, world.scenario), e);
    } finally {
      real.enter();
    }
  }

  private static final class World extends Host {
    private final Map<String, Integer> events = new TreeMap<>();
    private final Random random;
    private final ModelDatabase database;
    private final Storage storage = new MemoryStorage(null);

    /** Those of complete checkpoints. An earlier attempt's may yet be committed. */
    private final Deque<Ingest> pending = new ArrayDeque<>();

    private final Set<TableName> excluded = new TreeSet<>();
    private final Set<TableName> everExcluded = new TreeSet<>();

    /** In a calm run tables are mostly live, and in a hectic one mostly loading. */
    private final int calm;

    private final Scenario scenario;

    /** Whether the sink refuses a table's changes now and then. */
    private final boolean refusing;

    private long now = 1_000_000;
    private Timeline timeline;
    private IngestCommitter committer;
    private Referee referee;
    private Attempt attempt;

    World(long seed) {
      random = new Random(new SplittableRandom(seed).nextLong());
      scenario = Scenario.of(random);
      database = new ModelDatabase(random, scenario);
      refusing = seed % 4 == 1 && !scenario.gentle();
      calm = random.nextInt(1, 4);
    }

    void run() throws IOException, InterruptedException {
      referee = new Referee(database, scenario, Timeline.create(storage).latest(), this::count);
      for (int left = random.nextInt(20); left > 0; left--) {
        database.transact();
      }
      start();
      for (int step = 0; step < STEPS; step++) {
        disturb();
        step();
      }
      database.cure();
      attempt.faulty = false;
      for (int step = 0; !hasCaughtUp(); step++) {
        if (step == MOST_STEPS_TO_CATCH_UP) {
          fail(
              "It does not catch up with %s, less %s: %s"
                  .formatted(database.now().keySet(), excluded, referee.lines()));
        }
        step();
      }
      for (Storage.Entry file :
          scenario.shapes()
              ? Stream.concat(storage.walk("_lockstep").stream(), storage.walk("db").stream())
                  .toList()
              : List.<Storage.Entry>of()) {
        assertThat(new String(storage.read(file.path()), ISO_8859_1))
            .as(file.path())
            .doesNotContain(ModelTable.CLEAR);
        count("file searched");
      }
      for (TableName table : ModelDatabase.NAMES) {
        if (!everExcluded.contains(table) && !database.now().containsKey(table)) {
          referee.checkGone(table);
        }
      }
    }

    private void disturb() throws IOException, InterruptedException {
      TableName table = ModelDatabase.NAMES.get(random.nextInt(ModelDatabase.NAMES.size()));
      int choice = random.nextInt(1000 * calm);
      if (choice < 70) {
        Set<TableName> before = Set.copyOf(database.now().keySet());
        database.transact();
        if (!database.now().keySet().containsAll(before) && random.nextBoolean()) {
          reloadAndCrash();
        }
      } else if (choice < 73) {
        count("crash");
        start();
      } else if (choice < 75) {
        count("state lost");
        pending.clear();
        start();
      } else if (choice < 76 && !scenario.gentle()) {
        count("edit");
        toggle(excluded, table);
        everExcluded.add(table);
        start();
      } else if (choice < 79) {
        count("reload");
        PipelineFolder.of(storage, WRITER)
            .request(
                random.nextBoolean()
                    ? Reload.of(true, List.of())
                    : Reload.of(false, List.of(table)));
      } else if (choice < 81 && !scenario.gentle()) {
        toggle(database.forbidden, table);
      } else if (choice < 85) {
        database.cure();
      }
    }

    /** A drop, a reload and a crash would seldom fall into one checkpoint by chance. */
    private void reloadAndCrash() throws IOException, InterruptedException {
      for (int left = 30; left > 0; left--) {
        attempt.step();
      }
      PipelineFolder.of(storage, WRITER).request(Reload.of(true, List.of()));
      for (int left = random.nextInt(60); left > 0; left--) {
        now += 500;
        attempt.step();
      }
      attempt.passBarrier().ifPresent(pending::add);
      while (!pending.isEmpty()) {
        committer.commit(pending.remove());
      }
      start();
    }

    private void step() throws IOException, InterruptedException {
      now += random.nextInt(500);
      int choice = random.nextInt(16);
      if (choice < 2) {
        attempt.passBarrier().ifPresent(pending::add);
      } else if (choice < 4 && !pending.isEmpty()) {
        committer.commit(pending.remove());
      } else {
        attempt.step();
      }
      referee.checkNewCommits(timeline);
      String confirmable = attempt.confirmable();
      if (confirmable != null) {
        assertThat(Integer.parseInt(confirmable))
            .as("the log that may be forgotten")
            .isLessThanOrEqualTo(referee.position());
      }
    }

    private boolean hasCaughtUp() throws IOException {
      Set<TableName> wanted = new TreeSet<>(database.now().keySet());
      wanted.removeAll(excluded);
      return referee.position() == database.head()
          && referee.liveSources().equals(Optional.of(wanted));
    }

    private void start() throws IOException {
      timeline = Timeline.open(storage);
      committer =
          new IngestCommitter(
              new Publisher(timeline, TestWriter.HASTY), TableLocks.NONE, List.of());
      TableSelection selection =
          new TableSelection(
              TablePattern.parseAll("db.\\.*"),
              excluded.stream()
                  .flatMap(table -> TablePattern.parseAll(table.toString()).stream())
                  .toList(),
              scenario.routes(),
              scenario.transforms(),
              TableOptions.parse(Map.of("buckets", Integer.toString(random.nextInt(1, 3)))),
              HashSecret.NONE);
      attempt =
          new Attempt(
              new SourceSettings(
                  new ModelConnector(database, selection),
                  selection,
                  new SourceSettings.Startup(true, false),
                  SourceSettings.SchemaChanges.EVOLVE,
                  3),
              SinkSettings.mint(
                      Options.parse(
                          Map.of("warehouse", "memory", "writer.name", WRITER), SinkOptions.ALL),
                      List.of())
                  .resuming(),
              timeline,
              random,
              refusing,
              this::count);
    }

    private void count(String event) {
      events.merge(event, 1, Integer::sum);
    }

    private static void toggle(Set<TableName> tables, TableName table) {
      if (!tables.remove(table)) {
        tables.add(table);
      }
    }

    @Override
    public long random() {
      return random.nextLong();
    }

    @Override
    public long millis() {
      return now;
    }

    @Override
    public void sleep(long nanos) {
      now += nanos / 1_000_000;
    }
  }
}
