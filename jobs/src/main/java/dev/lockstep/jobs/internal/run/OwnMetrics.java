package dev.lockstep.jobs.internal.run;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.lang3.StringUtils;
import org.apache.flink.metrics.CharacterFilter;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.Histogram;
import org.apache.flink.metrics.LogicalScopeProvider;
import org.apache.flink.metrics.Metric;
import org.apache.flink.metrics.MetricConfig;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.metrics.reporter.MetricReporter;
import org.apache.flink.metrics.reporter.MetricReporterFactory;

/**
 * Collects Lockstep's metrics from the embedded Flink. They get the names that Flink's Prometheus
 * reporter gives them, so the same alerts fit. That reporter itself would listen on every address.
 */
public final class OwnMetrics implements MetricReporter, MetricReporterFactory {
  /** The setting that makes Flink report here. */
  public static final Map<String, String> SETTING =
      Map.of("metrics.reporter.lockstep.factory.class", OwnMetrics.class.getName());

  private static final List<Double> QUANTILES = List.of(0.5, 0.99);
  private static final Set<String> LABELS =
      Set.of("job_name", "subtask_index", "operator_name", "table");
  private static final Map<Metric, Series> REGISTERED = new ConcurrentHashMap<>();

  /** One value. */
  public record Sample(String name, Map<String, String> labels, double value) {}

  private record Series(String name, Map<String, String> labels) {}

  public static List<Sample> read() {
    List<Sample> samples = new ArrayList<>();
    REGISTERED.forEach(
        (metric, series) -> {
          if (metric instanceof Counter counter) {
            samples.add(new Sample(series.name, series.labels, (double) counter.getCount()));
          } else if (metric instanceof Gauge<?> gauge && gauge.getValue() instanceof Number value) {
            samples.add(new Sample(series.name, series.labels, value.doubleValue()));
          } else if (metric instanceof Histogram histogram) {
            for (double quantile : QUANTILES) {
              Map<String, String> labels = new HashMap<>(series.labels);
              labels.put("quantile", Double.toString(quantile));
              samples.add(
                  new Sample(series.name, labels, histogram.getStatistics().getQuantile(quantile)));
            }
          }
        });
    return samples;
  }

  @Override
  public MetricReporter createMetricReporter(Properties unused) {
    return this;
  }

  @Override
  public void notifyOfAddedMetric(Metric metric, String name, MetricGroup group) {
    String scope =
        LogicalScopeProvider.castFrom(group).getLogicalScope(CharacterFilter.NO_OP_FILTER, '_');
    if (scope.contains("_lockstep")) {
      Map<String, String> labels = new HashMap<>();
      group
          .getAllVariables()
          .forEach((variable, value) -> labels.put(StringUtils.strip(variable, "<>"), value));
      labels.keySet().retainAll(LABELS);
      REGISTERED.put(metric, new Series("flink_" + scope + "_" + name, labels));
    }
  }

  @Override
  public void notifyOfRemovedMetric(Metric metric, String name, MetricGroup group) {
    REGISTERED.remove(metric);
  }

  @Override
  public void open(MetricConfig unused) {}

  @Override
  public void close() {}
}
