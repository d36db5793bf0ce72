package dev.lockstep.server.internal.status;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.server.internal.http.Response;
import io.prometheus.metrics.expositionformats.PrometheusTextFormatWriter;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** One value for Prometheus. */
public record Gauge(String name, Map<String, String> labels, double value) {
  /** In Prometheus's text format. Of gauges with the same name and labels, the last counts. */
  public static Response expose(List<Gauge> gauges) throws IOException {
    Map<String, Map<Labels, Double>> byName = new TreeMap<>();
    for (Gauge gauge : gauges) {
      Labels.Builder labels = Labels.builder();
      gauge.labels.forEach(labels::label);
      byName.computeIfAbsent(gauge.name, name -> new HashMap<>()).put(labels.build(), gauge.value);
    }
    MetricSnapshots.Builder all = MetricSnapshots.builder();
    byName.forEach(
        (name, values) -> {
          GaugeSnapshot.Builder metric = GaugeSnapshot.builder().name(name);
          values.forEach(
              (labels, value) ->
                  metric.dataPoint(new GaugeSnapshot.GaugeDataPointSnapshot(value, labels, null)));
          all.metricSnapshot(metric.build());
        });
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    PrometheusTextFormatWriter.create().write(text, all.build());
    return Response.of(PrometheusTextFormatWriter.CONTENT_TYPE, text.toString(UTF_8));
  }
}
