package dev.plumline.local;

import dev.plumline.console.Progress;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.concurrent.FutureTask;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.core.plugin.PluginManager;
import org.apache.flink.metrics.MetricConfig;
import org.apache.flink.runtime.metrics.MetricRegistryConfiguration;
import org.apache.flink.runtime.metrics.MetricRegistryImpl;
import org.apache.flink.runtime.metrics.ReporterSetup;
import org.apache.flink.runtime.metrics.ReporterSetupBuilder;
import org.apache.flink.runtime.metrics.filter.DefaultReporterFilters;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.runtime.rpc.RpcSystem;
import org.apache.flink.util.Reference;
import org.rocksdb.NativeLibraryLoader;

/** Flink inside this process, on loopback. It is never shut down: it ends with the process. */
public final class LocalCluster extends MiniCluster {
  public static final int DEFAULT_PARALLELISM = 1;

  private static final String LOOPBACK = "127.0.0.1";
  private static final Map<String, String> DEFAULTS =
      Map.ofEntries(
          Map.entry("rest.address", LOOPBACK),
          Map.entry("rest.bind-address", LOOPBACK),
          Map.entry("jobmanager.rpc.address", LOOPBACK),
          Map.entry("jobmanager.bind-host", LOOPBACK),
          Map.entry("taskmanager.host", LOOPBACK),
          Map.entry("taskmanager.bind-host", LOOPBACK),
          Map.entry("web.submit.enable", "false"),
          Map.entry("security.delegation.tokens.enabled", "false"),
          // Nothing inside one process is lost, but a pause or a laptop's sleep would look like it.
          Map.entry("heartbeat.timeout", "30 d"),
          Map.entry("state.backend.type", "rocksdb"),
          Map.entry("execution.checkpointing.incremental", "true"),
          // The one before the latest is the way back from a commit with too many rejects.
          Map.entry("execution.checkpointing.num-retained", "2"),
          Map.entry("taskmanager.memory.managed.size", "512m"));

  /** What resuming and pruning rely on. */
  private static final Map<String, String> ENFORCED =
      Map.of(
          "execution.checkpointing.externalized-checkpoint-retention", "RETAIN_ON_CANCELLATION",
          "execution.checkpointing.create-subdir", "true",
          "execution.checkpointing.storage", "filesystem",
          "execution.state-recovery.claim-mode", "NO_CLAIM");

  private final PluginManager plugins;
  private final Progress progress;

  private LocalCluster(Configuration flink, PluginManager plugins, Progress progress) {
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
  public static FutureTask<MiniCluster> start(
      Configuration flink, PluginManager plugins, Progress progress) {
    Configuration own = new Configuration(flink);
    FutureTask<MiniCluster> start =
        new FutureTask<>(
            () -> {
              MiniCluster cluster = new LocalCluster(own, plugins, progress);
              cluster.start();
              return cluster;
            });
    new Thread(start, "plumline-cluster-start").start();
    return start;
  }

  /**
   * Unpacks RocksDB's library meanwhile too, which the first task would otherwise wait for. If this
   * fails, that task tries again and reports why.
   */
  public static void preloadRocksDb(StateDirectory state) {
    String directory = state.temporary().toString();
    new Thread(
            new FutureTask<>(
                () -> {
                  NativeLibraryLoader.getInstance().loadLibrary(directory);
                  return true;
                }),
            "plumline-rocksdb")
        .start();
  }

  /** The user's options over the defaults of a local run. */
  public static Configuration configuration(
      Configuration user, StateDirectory state, boolean bounded) {
    int parallelism = user.get(CoreOptions.DEFAULT_PARALLELISM);
    Configuration flink = Configuration.fromMap(DEFAULTS);
    flink.set(TaskManagerOptions.NUM_TASK_SLOTS, parallelism);
    // Flink would read a path with one of these as a list of directories.
    if (!state.temporary().toString().matches("(?s).*[,:].*")) {
      flink.set(CoreOptions.TMP_DIRS, state.temporary().toString());
    }
    flink.setString("web.tmpdir", state.temporary().toString());
    if (!user.containsKey("rest.port")) {
      flink.setString("rest.bind-port", "0");
    }
    if (!user.contains(TaskManagerOptions.NETWORK_MEMORY_MAX)) {
      // Each writer of a shuffle needs a buffer for each reader, and a job has two shuffles.
      long buffers = 512 + 3L * parallelism * (parallelism + 32);
      flink.set(
          TaskManagerOptions.NETWORK_MEMORY_MIN,
          new MemorySize(buffers * user.get(TaskManagerOptions.MEMORY_SEGMENT_SIZE).getBytes()));
    }
    flink.addAll(user);
    if (!bounded) {
      ENFORCED.forEach(flink::setString);
    }
    return flink;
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
