package dev.plumline.flink;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.Executors;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.LogicalScopeProvider;
import org.apache.flink.metrics.Meter;
import org.apache.flink.metrics.Metric;
import org.apache.flink.metrics.MetricConfig;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.metrics.reporter.MetricReporter;
import org.apache.flink.util.concurrent.ExecutorThreadFactory;
import org.jspecify.annotations.Nullable;

/**
 * Serves a local run's metrics under the names and labels that Flink's Prometheus reporter gives
 * them on a cluster. That reporter cannot be told which interface to listen on.
 */
public final class PrometheusEndpoint implements MetricReporter {
  private final HttpServer server;

  /** By name and labels, which keeps the series of one name together. */
  private final Map<String, Metric> series = new ConcurrentSkipListMap<>();

  /** Begins to listen. */
  public PrometheusEndpoint(InetSocketAddress address) throws IOException {
    server = HttpServer.create(address, 0);
    server.createContext("/", this::answer);
    server.setExecutor(
        Executors.newCachedThreadPool(new ExecutorThreadFactory("plumline-metrics")));
    server.start();
  }

  public int port() {
    return server.getAddress().getPort();
  }

  private void answer(HttpExchange exchange) throws IOException {
    StringBuilder text = new StringBuilder();
    series.forEach(
        (name, metric) -> {
          Number value = value(metric);
          if (value != null) {
            text.append(name).append(' ').append(value.toString().replace("Infinity", "Inf"));
            text.append('\n');
          }
        });
    try (exchange) {
      exchange.getResponseHeaders().set("Content-Type", "text/plain; version=0.0.4; charset=utf-8");
      exchange.sendResponseHeaders(200, 0);
      exchange.getResponseBody().write(text.toString().getBytes(UTF_8));
    }
  }

  private static @Nullable Number value(Metric metric) {
    if (metric instanceof Counter counter) {
      return counter.getCount();
    } else if (metric instanceof Meter meter) {
      return meter.getRate();
    }
    Object value = metric instanceof Gauge<?> gauge ? gauge.getValue() : null;
    if (value instanceof Boolean flag) {
      return flag ? 1 : 0;
    }
    return value instanceof Number number ? number : null;
  }

  @Override
  public void notifyOfAddedMetric(Metric metric, String name, MetricGroup group) {
    series.put(series(name, group), metric);
  }

  @Override
  public void notifyOfRemovedMetric(Metric metric, String name, MetricGroup group) {
    series.remove(series(name, group));
  }

  private static String series(String name, MetricGroup group) {
    String scope =
        LogicalScopeProvider.castFrom(group).getLogicalScope(PrometheusEndpoint::plain, '_');
    return group.getAllVariables().entrySet().stream()
        .map(
            label ->
                plain(label.getKey().replaceAll("^<|>$", ""))
                    + "=\""
                    + plain(label.getValue())
                    + '"')
        .sorted()
        .collect(joining(",", "flink_" + scope + "_" + plain(name) + "{", "}"));
  }

  private static String plain(String text) {
    return text.replaceAll("[^a-zA-Z0-9:_]", "_");
  }

  @Override
  public void open(MetricConfig config) {}

  @Override
  public void close() {
    server.stop(0);
  }
}
