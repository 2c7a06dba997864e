package dev.plumline.job;

import org.jspecify.annotations.Nullable;

/**
 * What a run is asked to start from.
 *
 * @param savepoint the path that Flink is given
 * @param allowReplay whether it may start from before the last commit
 * @param fromTarget whether, without a savepoint, it goes on where the last commit left the source
 */
public record Start(@Nullable String savepoint, boolean allowReplay, boolean fromTarget) {
  /**
   * What the Kubernetes operator gives as the path when the job is to resume from the checkpoint in
   * its high-availability store. Flink then passes over the path. If the checkpoint is gone, Flink
   * fails on the path, and so does not start the job without state.
   */
  private static final String LAST_STATE = "KUBERNETES_OPERATOR_LAST_STATE";

  /** The savepoint, unless only Flink will know where the state is. */
  @Nullable String readableSavepoint() {
    return LAST_STATE.equals(savepoint) ? null : savepoint;
  }
}
