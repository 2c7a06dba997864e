package dev.plumline.console;

import dev.plumline.ledger.Liveness;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Says whether a job runs, how far it is behind, and why it last failed. */
public final class LivenessText {
  private LivenessText() {}

  /** {@code unit} is what the source's backlog is counted in. */
  public static List<String> lines(String job, Liveness run, String unit) {
    List<String> lines = new ArrayList<>();
    Instant heardAt = run.heardAt();
    String heard =
        heardAt == null
            ? ""
            : " It was last heard of at %s, %s ago."
                .formatted(time(heardAt), Console.duration(Duration.between(heardAt, run.now())));
    lines.add(job + state(run.state()) + heard);
    Duration lag = run.lag();
    if (lag != null && lag.isZero()) {
      lines.add("It is not behind its source.");
    } else if (lag != null && run.caughtUpAt() != null) {
      String left =
          run.backlog() == 0 ? "" : ", with " + Console.count(run.backlog(), unit) + " to commit";
      lines.add(
          (run.alive() && run.backlog() > 0
                  ? "It is %s behind its source%s. It has committed what that held at %s."
                  : "It may be up to %s behind its source%s. It has committed what that held at %s.")
              .formatted(Console.duration(lag), left, time(run.caughtUpAt())));
    }
    Liveness.LastFailure failure = run.failure();
    if (failure != null) {
      String lead = run.state() == Liveness.State.FAILED ? "It failed" : "An earlier failure,";
      lines.add(lead + " at " + time(failure.at()) + ": " + Passwords.hide(failure.message()));
    }
    return lines;
  }

  private static String state(Liveness.State state) {
    return switch (state) {
      case NONE -> " is not running.";
      case ALIVE -> " is alive.";
      case HUNG -> " is hung: it has connections, but gives no heartbeat.";
      case DEAD -> " is dead: it was killed, or has lost the database.";
      case FAILED -> " is not running: it has failed.";
      case STOPPED -> " is not running: it was stopped.";
      case FINISHED -> " is not running: its load is finished.";
    };
  }

  public static String time(@Nullable Instant time) {
    return time == null ? "never" : time.truncatedTo(ChronoUnit.SECONDS).toString();
  }
}
