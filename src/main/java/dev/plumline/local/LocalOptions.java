package dev.plumline.local;

import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.configuration.TaskManagerOptions;
import org.rocksdb.NativeLibraryLoader;

/** How Flink is set up for a local run: on loopback, with its files in the state directory. */
public final class LocalOptions {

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

  private LocalOptions() {}

  /**
   * Unpacks RocksDB's library on another thread, which the first task would otherwise wait for. If
   * this fails, that task tries again and reports why.
   */
  public static void preloadRocksDb(StateDirectory state) {
    String directory = state.temporary().toString();
    Callable<Boolean> load =
        () -> {
          NativeLibraryLoader.getInstance().loadLibrary(directory);
          return true;
        };
    new Thread(new FutureTask<>(load), "plumline-rocksdb").start();
  }

  /** The user's options over the defaults of a local run. */
  public static Configuration of(Configuration user, StateDirectory state, boolean bounded) {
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
      long bytes = buffers * user.get(TaskManagerOptions.MEMORY_SEGMENT_SIZE).getBytes();
      flink.set(TaskManagerOptions.NETWORK_MEMORY_MIN, new MemorySize(bytes));
    }
    flink.addAll(user);
    if (!bounded) {
      ENFORCED.forEach(flink::setString);
    }
    return flink;
  }
}
