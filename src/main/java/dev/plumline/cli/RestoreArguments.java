package dev.plumline.cli;

import dev.plumline.config.SetupException;
import dev.plumline.flink.ObjectStores;
import dev.plumline.job.Start;
import dev.plumline.local.RunHistory;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.StateRecoveryOptions;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The arguments of {@code run} and {@code check} that say what state to start from. */
final class RestoreArguments {

  @Option(
      names = "--from-savepoint",
      paramLabel = "PATH",
      description = "Starts from this savepoint or checkpoint.")
  @Nullable String given;

  @Option(
      names = "--from-target",
      description = "Starts without state, where the target's last commit left the source.")
  boolean fromTarget;

  @Option(names = "--allow-replay", description = "Allows a start from before the last commit.")
  boolean allowReplay;

  /** What was asked for, here or by Flink's own option for a savepoint. */
  Start start(Configuration flink) {
    String path =
        given != null
            ? ObjectStores.resolve("--from-savepoint", given, flink)
            : flink.get(StateRecoveryOptions.SAVEPOINT_PATH);
    if (path != null && fromTarget) {
      throw new SetupException(
          "--from-target starts without state, and the savepoint %s is given too. Leave out one of them."
              .formatted(path));
    }
    return new Start(path == null ? null : RunHistory.absolute(path), allowReplay, fromTarget);
  }
}
