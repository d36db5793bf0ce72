package dev.lockstep.bench.speed;

import static java.util.Objects.requireNonNull;

import dev.lockstep.bench.shared.TrialJvm;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;

/** Runs engines in alternation, each trial in a fresh JVM, and prints their medians. */
@CommandLine.Command(name = "bench/run Speed", mixinStandardHelpOptions = true)
public final class Comparison implements Callable<Integer> {

  @CommandLine.Option(names = "--workload", description = "${COMPLETION-CANDIDATES}")
  Workload.Shape shape = Workload.Shape.ORDERS;

  @CommandLine.Option(names = "--engines", split = ",", description = "${COMPLETION-CANDIDATES}")
  List<Engine> engines = List.of(Engine.values());

  @CommandLine.Option(names = "--scale", description = "Multiplies keys and changes.")
  double scale = 1;

  @CommandLine.Option(names = "--rounds")
  int rounds = 3;

  @CommandLine.Option(names = "--heap")
  String heap = "4g";

  @CommandLine.Option(names = "--jvm", description = "One more option for the trials' JVMs.")
  List<String> jvm = new ArrayList<>();

  @CommandLine.Option(names = "--patience", description = "Seconds after which ingest is given up.")
  int patience = 1800;

  @CommandLine.Option(
      names = "--read-patience",
      description = "Seconds after which a read is given up.")
  int readPatience = 60;

  @CommandLine.Option(
      names = "--check-only",
      description = "Read once, and only to check the rows.")
  boolean checkOnly;

  @CommandLine.Option(names = "--chart", description = "Where to draw the rates, as SVG.")
  @Nullable Path chart;

  @Override
  public Integer call() throws Exception {
    Workload workload = shape.times(scale);
    List<Long> expected = workload.expected();
    Map<Engine, List<Figures>> trials = new LinkedHashMap<>();
    for (int round = 1; round <= rounds; round++) {
      for (Engine engine : engines) {
        Figures figures = run(engine, workload, expected);
        System.err.println(figures.tableRow(engine.label + ", round " + round));
        trials.computeIfAbsent(engine, unused -> new ArrayList<>()).add(figures);
      }
    }
    Map<Engine, Figures> medians = new LinkedHashMap<>();
    trials.forEach((engine, figures) -> medians.put(engine, Figures.median(figures)));
    System.out.println(Figures.HEADER);
    medians.forEach((engine, figures) -> System.out.println(figures.tableRow(engine.label)));
    if (trials.containsKey(Engine.LOCKSTEP) && trials.containsKey(Engine.PAIMON)) {
      System.out.println(
          "Lockstep over Paimon: "
              + Figures.ratios(
                  requireNonNull(trials.get(Engine.LOCKSTEP)),
                  requireNonNull(trials.get(Engine.PAIMON))));
    }
    if (chart != null) {
      Files.writeString(chart, Chart.of(medians));
    }
    return 0;
  }

  private Figures run(Engine engine, Workload workload, List<Long> expected) throws Exception {
    return new TrialJvm(
            heap, jvm, engine.jars.isEmpty() ? List.of() : List.of(engine.jars, "hadoop"), Map.of())
        .run(
            Trial.class,
            new Trial.Order(engine, workload, patience, readPatience, checkOnly, expected),
            Figures.class);
  }
}
