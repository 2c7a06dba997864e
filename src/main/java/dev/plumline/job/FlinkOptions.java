package dev.plumline.job;

import static org.rocksdb.CompressionType.LZ4_COMPRESSION;
import static org.rocksdb.CompressionType.NO_COMPRESSION;

import dev.plumline.config.JobSpec;
import dev.plumline.flink.Shuffle;
import dev.plumline.source.CheckpointGate;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.configuration.ExternalizedCheckpointRetention;
import org.apache.flink.configuration.PipelineOptions;
import org.apache.flink.configuration.RestartStrategyOptions;
import org.apache.flink.configuration.StateRecoveryOptions;
import org.apache.flink.core.execution.CheckpointingMode;
import org.apache.flink.state.rocksdb.RocksDBConfigurableOptions;
import org.apache.flink.state.rocksdb.RocksDBOptions;
import org.jspecify.annotations.Nullable;

/**
 * The Flink options that the job's guarantees rest on, which no cluster can override, and the
 * defaults that it prefers to Flink's.
 */
final class FlinkOptions {
  private static final int RESTARTS = 30;

  private FlinkOptions() {}

  static Configuration of(JobSpec job, Configuration given, @Nullable String savepoint) {
    Configuration options = new Configuration(given);
    prefer(options, PipelineOptions.NAME, job.name());
    options.set(PipelineOptions.MAX_PARALLELISM, Shuffle.KEY_GROUPS);
    options.set(PipelineOptions.GENERIC_TYPES, false);
    options.set(PipelineOptions.OBJECT_REUSE, true);
    options.set(PipelineOptions.OPERATOR_CHAINING, true);
    options.set(ExecutionOptions.RUNTIME_MODE, RuntimeExecutionMode.STREAMING);
    options.set(CheckpointingOptions.ENABLE_UNALIGNED, false);
    preferPointReads(options);
    if (job.source().input().bounded()) {
      // A restart after the commit would load everything again.
      options.removeConfig(CheckpointingOptions.CHECKPOINTING_INTERVAL);
      options.set(RestartStrategyOptions.RESTART_STRATEGY, "none");
      // Flink counts a savepoint that the run declines as a failed checkpoint.
      options.set(CheckpointingOptions.TOLERABLE_FAILURE_NUMBER, Integer.MAX_VALUE);
      return options;
    }
    Duration interval = job.batch().timeout();
    options.set(CheckpointingOptions.CHECKPOINTING_INTERVAL, interval);
    options.set(
        CheckpointingOptions.CHECKPOINTING_INTERVAL_DURING_BACKLOG,
        Collections.min(List.of(interval.multipliedBy(3), interval.plus(CheckpointGate.SLACK))));
    options.set(
        CheckpointingOptions.CHECKPOINTING_CONSISTENCY_MODE, CheckpointingMode.EXACTLY_ONCE);
    options.set(CheckpointingOptions.MAX_CONCURRENT_CHECKPOINTS, 1);
    options.set(CheckpointingOptions.ENABLE_CHECKPOINTS_AFTER_TASKS_FINISH, true);
    // The check of a savepoint reads the committer's state as it lies in the file.
    options.set(ExecutionOptions.SNAPSHOT_COMPRESSION, false);
    // A commit that waits for a lock may outlast any number of checkpoints.
    prefer(options, CheckpointingOptions.TOLERABLE_FAILURE_NUMBER, Integer.MAX_VALUE);
    prefer(
        options,
        CheckpointingOptions.EXTERNALIZED_CHECKPOINT_RETENTION,
        ExternalizedCheckpointRetention.RETAIN_ON_CANCELLATION);
    if (!options.contains(RestartStrategyOptions.RESTART_STRATEGY)) {
      options.set(RestartStrategyOptions.RESTART_STRATEGY, "exponential-delay");
      prefer(options, RestartStrategyOptions.RESTART_STRATEGY_EXPONENTIAL_DELAY_ATTEMPTS, RESTARTS);
    }

    if (savepoint != null) {
      options.set(StateRecoveryOptions.SAVEPOINT_PATH, savepoint);
    }
    return options;
  }

  /** State is only read key by key, and mostly from its newest files. */
  private static void preferPointReads(Configuration options) {
    prefer(options, RocksDBOptions.OPTIONS_FACTORY, RocksDbTuning.class.getName());
    prefer(options, RocksDBConfigurableOptions.USE_BLOOM_FILTER, true);
    prefer(
        options,
        RocksDBConfigurableOptions.COMPRESSION_PER_LEVEL,
        List.of(NO_COMPRESSION, NO_COMPRESSION, LZ4_COMPRESSION));
  }

  private static <T> void prefer(Configuration options, ConfigOption<T> option, T value) {
    if (!options.contains(option)) {
      options.set(option, value);
    }
  }
}
