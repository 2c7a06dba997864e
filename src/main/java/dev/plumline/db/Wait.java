package dev.plumline.db;

import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One wait, from {@link Waits#begin} until it is closed. */
public final class Wait implements AutoCloseable {
  /** How long a wait without a reason goes untold. */
  private static final Duration QUIET = Duration.ofSeconds(10);

  private static final long FIRST_PAUSE_MILLIS = 100;
  private static final long LONGEST_PAUSE_MILLIS = 5000;

  /** What is told of a wait. The reason is empty if none is known. */
  public record Notice(String subject, String reason, Duration lasted) {
    /** A sentence for people. */
    public String text() {
      return "Waiting for " + subject + (reason.isEmpty() ? "" : ": " + reason);
    }
  }

  /** Work that a server process of the target has in hand. */
  private record Attempt(int backend, long started) {}

  private final WaitWatcher watcher;
  private final String subject;
  private final long started = System.nanoTime();
  private long pauseMillis = FIRST_PAUSE_MILLIS;
  private volatile String reason = "";
  private volatile @Nullable Attempt attempt;

  Wait(WaitWatcher watcher, String subject) {
    this.watcher = watcher;
    this.subject = subject;
  }

  /** Says why it goes on, as after each try that failed. The wait is told at once. */
  public void because(String why) {
    reason = why.strip().lines().findFirst().orElse("");
    attempt = null;
    watcher.tell(notice());
  }

  /** The same, and then pauses before the next try, twice as long each time. */
  public void backOff(String why) throws InterruptedException {
    because(why);
    Thread.sleep(pauseMillis);
    pauseMillis = Math.min(2 * pauseMillis, LONGEST_PAUSE_MILLIS);
  }

  /** From now on the target works on it, and that is a wait only while a lock is in the way. */
  void runsOn(Session session) {
    attempt = new Attempt(session.backend(), System.nanoTime());
  }

  /** The server process to ask about, once the wait is long. */
  Optional<Integer> backend() {
    return Optional.ofNullable(isLong(started) ? attempt : null).map(Attempt::backend);
  }

  /** Whether there is something to tell, locks aside. A long attempt has outlived its reason. */
  boolean isDue() {
    Attempt current = attempt;
    return current == null
        ? !reason.isEmpty() || isLong(started)
        : !reason.isEmpty() && !isLong(current.started());
  }

  Notice notice() {
    return notice(subject, reason);
  }

  Notice notice(String what, String why) {
    return new Notice(what, why, Duration.ofNanos(System.nanoTime() - started));
  }

  private static boolean isLong(long since) {
    return System.nanoTime() - since >= QUIET.toNanos();
  }

  /** Ends the wait. Doing it twice does no harm. */
  @Override
  public void close() {
    watcher.end(this);
  }
}
