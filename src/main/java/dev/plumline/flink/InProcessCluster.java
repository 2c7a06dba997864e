package dev.plumline.flink;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.concurrent.FutureTask;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.core.plugin.PluginManager;
import org.apache.flink.metrics.MetricConfig;
import org.apache.flink.metrics.reporter.MetricReporter;
import org.apache.flink.runtime.metrics.MetricRegistryConfiguration;
import org.apache.flink.runtime.metrics.MetricRegistryImpl;
import org.apache.flink.runtime.metrics.ReporterSetup;
import org.apache.flink.runtime.metrics.ReporterSetupBuilder;
import org.apache.flink.runtime.metrics.filter.DefaultReporterFilters;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.runtime.rpc.RpcSystem;
import org.apache.flink.util.Reference;

/** Flink inside this process. It is never shut down: it ends with the process. */
public final class InProcessCluster extends MiniCluster {
  private final PluginManager plugins;
  private final MetricReporter progress;

  private InProcessCluster(Configuration flink, PluginManager plugins, MetricReporter progress) {
    super(
        new MiniClusterConfiguration.Builder()
            .setConfiguration(flink)
            .setNumSlotsPerTaskManager(flink.get(TaskManagerOptions.NUM_TASK_SLOTS))
            .setPluginManager(plugins)
            .build(),
        // The launcher has it on the class path, whose classes the JVM shares between runs.
        () -> Reference.owned(ServiceLoader.load(RpcSystem.class).iterator().next()));
    this.plugins = plugins;
    this.progress = progress;
  }

  /** Starts the cluster on another thread, so that the job can be prepared meanwhile. */
  public static FutureTask<InProcessCluster> start(
      Configuration flink, PluginManager plugins, MetricReporter progress) {
    Configuration own = new Configuration(flink);
    FutureTask<InProcessCluster> start =
        new FutureTask<>(
            () -> {
              InProcessCluster cluster = new InProcessCluster(own, plugins, progress);
              cluster.start();
              return cluster;
            });
    new Thread(start, "plumline-cluster-start").start();
    return start;
  }

  /** The configured reporters, and the progress line as one more. */
  @Override
  protected MetricRegistryImpl createMetricRegistry(Configuration flink, long largestMessage) {
    List<ReporterSetup> reporters =
        new ArrayList<>(
            ReporterSetupBuilder.METRIC_SETUP_BUILDER.fromConfiguration(
                flink, DefaultReporterFilters::metricsFromConfiguration, plugins));
    reporters.add(
        new ReporterSetup(
            "console", new MetricConfig(), progress, (metric, name, scope) -> true, Map.of()));
    return new MetricRegistryImpl(
        MetricRegistryConfiguration.fromConfiguration(flink, largestMessage),
        reporters,
        ReporterSetupBuilder.TRACE_SETUP_BUILDER.fromConfiguration(
            flink, DefaultReporterFilters::tracesFromConfiguration, plugins),
        ReporterSetupBuilder.EVENT_SETUP_BUILDER.fromConfiguration(
            flink, DefaultReporterFilters::eventsFromConfiguration, plugins));
  }
}
