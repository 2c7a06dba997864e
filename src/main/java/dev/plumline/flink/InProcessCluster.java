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
  private final List<MetricReporter> own;

  private InProcessCluster(Configuration flink, PluginManager plugins, List<MetricReporter> own) {
    super(
        new MiniClusterConfiguration.Builder()
            .setConfiguration(flink)
            .setNumSlotsPerTaskManager(flink.get(TaskManagerOptions.NUM_TASK_SLOTS))
            .setPluginManager(plugins)
            .build(),
        // The launcher has it on the class path, whose classes the JVM shares between runs.
        () -> Reference.owned(ServiceLoader.load(RpcSystem.class).iterator().next()));
    this.plugins = plugins;
    this.own = own;
  }

  /** Starts the cluster on another thread, so that the job can be prepared meanwhile. */
  public static FutureTask<InProcessCluster> start(
      Configuration flink, PluginManager plugins, List<MetricReporter> own) {
    Configuration copy = new Configuration(flink);
    FutureTask<InProcessCluster> start =
        new FutureTask<>(
            () -> {
              InProcessCluster cluster = new InProcessCluster(copy, plugins, own);
              cluster.start();
              return cluster;
            });
    new Thread(start, "plumline-cluster-start").start();
    return start;
  }

  /** The configured reporters, and the run's own. */
  @Override
  protected MetricRegistryImpl createMetricRegistry(Configuration flink, long largestMessage) {
    List<ReporterSetup> reporters =
        new ArrayList<>(
            ReporterSetupBuilder.METRIC_SETUP_BUILDER.fromConfiguration(
                flink, DefaultReporterFilters::metricsFromConfiguration, plugins));
    for (MetricReporter reporter : own) {
      String name = reporter.getClass().getSimpleName();
      reporters.add(
          new ReporterSetup(
              name, new MetricConfig(), reporter, (metric, key, scope) -> true, Map.of()));
    }
    return new MetricRegistryImpl(
        MetricRegistryConfiguration.fromConfiguration(flink, largestMessage),
        reporters,
        ReporterSetupBuilder.TRACE_SETUP_BUILDER.fromConfiguration(
            flink, DefaultReporterFilters::tracesFromConfiguration, plugins),
        ReporterSetupBuilder.EVENT_SETUP_BUILDER.fromConfiguration(
            flink, DefaultReporterFilters::eventsFromConfiguration, plugins));
  }
}
