package dev.plumline.db;

import dev.plumline.config.JobSpec;
import dev.plumline.config.TargetSpec;
import java.io.Serializable;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Tells people what a job waits for: in the log, on a local run's console, and in {@code status}.
 * Any operator, reader or enumerator may hold one, and call it from any thread.
 *
 * <pre>{@code
 * try (Wait wait = waits.begin("the Kafka broker at " + address)) {
 *   while (!attempt()) {
 *     wait.backOff("it does not answer");
 *   }
 * }
 * }</pre>
 *
 * <p>A wait is told once it has lasted ten seconds, or has a reason. One that ends sooner costs an
 * entry in a set, so begin one for each call that may hang, but not for each record.
 *
 * @param target where {@code status} looks; null if it is not to be told
 */
public record Waits(@Nullable TargetSpec target, String job) implements Serializable {
  /** For work outside a job. Only the log and the console are told, and nothing is connected to. */
  public static final Waits UNLISTED = new Waits(null, "");

  public static Waits of(JobSpec job) {
    return new Waits(job.target(), job.name());
  }

  /** Gives this process a console, beside the log. */
  public static void showOn(Consumer<String> console) {
    WaitWatcher.console = console;
  }

  /**
   * Begins a wait, which the caller must close.
   *
   * @param subject completes "Waiting for …", and holds no password. Waits with the same subject
   *     are told as one
   */
  public Wait begin(String subject) {
    return WaitWatcher.begin(this, subject);
  }

  /** Watches a session of the target until it is closed, and tells when a lock holds it up. */
  public Wait watch(Session session) {
    Wait wait = begin(Database.SUBJECT);
    wait.runsOn(session);
    return wait;
  }
}
