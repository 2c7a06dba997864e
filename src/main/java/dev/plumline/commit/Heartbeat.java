package dev.plumline.commit;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.plumline.change.Positions;
import dev.plumline.db.Database;
import dev.plumline.ledger.Liveness;
import dev.plumline.ledger.PositionLog;
import dev.plumline.ledger.Run;
import dev.plumline.ledger.RunLog;
import dev.plumline.ledger.WorkSchema;
import dev.plumline.schema.Plan;
import dev.plumline.source.Connector;
import dev.plumline.source.SourceEnds;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.util.concurrent.ExecutorThreadFactory;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells the target that a run is alive, and how far it is behind its source. It has a connection
 * and threads of its own, so a long commit or a source that hangs shows as lag, and not as death.
 */
final class Heartbeat {
  private static final Logger LOG = LoggerFactory.getLogger(Heartbeat.class);
  private static final Duration SLOWEST_LOOKS = Duration.ofMinutes(1);
  private static final Duration LAST_WORDS = Duration.ofSeconds(2);

  /** A source that has not answered for this long beyond its pace may hold anything. */
  private static final Duration UNANSWERED = Duration.ofSeconds(10);

  private final ScheduledExecutorService beats = thread("plumline-heartbeat");
  private final ScheduledExecutorService looks = thread("plumline-lag");
  private final NavigableMap<Long, Positions> sealed = new TreeMap<>();
  private final Instant started = Instant.now();
  private final Database database;
  private final RunLog log;
  private final PositionLog positions;

  /** Null in a bounded run, which is not behind anything. */
  private final @Nullable SourceEnds source;

  private volatile @Nullable SourceLag lag;
  private volatile Instant answerDue = Instant.EPOCH;
  private volatile Liveness.State ending = Liveness.State.STOPPED;

  Heartbeat(Plan plan, Run run, MetricGroup operator) {
    database = new WorkSchema(plan.job()).connect(plan, run);
    log = new RunLog(plan.job(), run);
    positions = new PositionLog(plan.job());
    source = plan.bounded() ? null : Connector.of(plan.job()).ends();
    if (source != null) {
      MetricGroup metrics = operator.addGroup("plumline");
      metrics.gauge("lagMillis", () -> beat(Liveness.State.ALIVE).lag().toMillis());
      metrics.gauge("backlog", () -> beat(Liveness.State.ALIVE).backlog());
    }
  }

  private static ScheduledExecutorService thread(String name) {
    return Executors.newSingleThreadScheduledExecutor(new ExecutorThreadFactory(name));
  }

  /** It uses the committer's connection, since a cancellation ends a wait on that. */
  void start(Database committer) throws SQLException, InterruptedException {
    SourceEnds ends = source;
    if (ends != null) {
      // A job that keeps restarting must not seem to catch up by doing so.
      SourceLag own = new SourceLag(started.minus(committer.retrying(log::sinceCaughtUp)));
      committer.retrying(positions::committed).ifPresent(own::assume);
      lag = own;
      var unused = looks.submit(() -> look(ends, own));
    }
    var unused =
        beats.scheduleWithFixedDelay(
            () -> write(Liveness.State.ALIVE), 0, Liveness.BEAT.toMillis(), MILLISECONDS);
  }

  private void look(SourceEnds ends, SourceLag own) {
    Instant asked = Instant.now();
    try {
      own.saw(ends.now(), asked);
      answerDue = Instant.now().plusMillis(paceMillis(ends)).plus(UNANSWERED);
    } catch (IOException | RuntimeException e) {
      // The readers meet the same fault, and tell of it.
      LOG.debug("The source did not say where it ends", e);
    }
    if (!looks.isShutdown()) {
      var unused = looks.schedule(() -> look(ends, own), paceMillis(ends), MILLISECONDS);
    }
  }

  private static long paceMillis(SourceEnds ends) {
    return Math.min(
        SLOWEST_LOOKS.toMillis(), Math.max(Liveness.BEAT.toMillis(), ends.pace().toMillis()));
  }

  /** Hears which positions a checkpoint has moved. */
  void sealed(long checkpoint, Positions moved) {
    sealed.put(checkpoint, moved);
  }

  /** Hears that all up to this checkpoint is committed. */
  void committed(long checkpoint) {
    SourceLag own = lag;
    if (own != null) {
      boolean wasBehind = own.standing().backlog() > 0;
      sealed.headMap(checkpoint, true).values().forEach(own::committed);
      sealed.headMap(checkpoint, true).clear();
      if (wasBehind && own.standing().backlog() == 0) {
        var unused = beats.submit(() -> write(Liveness.State.ALIVE));
      }
    }
  }

  /** Hears of the end of the input, at which a bounded run has committed. */
  void inputEnded() {
    ending = source == null ? Liveness.State.FINISHED : Liveness.State.STOPPED;
  }

  private RunLog.Beat beat(Liveness.State state) {
    SourceLag own = lag;
    if (own == null) {
      Instant loaded = state == Liveness.State.FINISHED ? started : null;
      return new RunLog.Beat(state, started, loaded, false, 0);
    }
    SourceLag.Standing standing = own.standing();
    boolean behind = standing.backlog() > 0 || Instant.now().isAfter(answerDue);
    return new RunLog.Beat(state, started, standing.caughtUpAt(), behind, standing.backlog());
  }

  private void write(Liveness.State state) {
    try {
      database.once(session -> log.beat(session, beat(state)));
    } catch (SQLException | RuntimeException e) {
      LOG.debug("A heartbeat was not written", e);
    }
  }

  /** Says that the attempt has ended, unless the database is slow to listen. */
  void close() throws InterruptedException {
    looks.shutdownNow();
    if (source != null) {
      source.close();
    }
    try (database) {
      var unused = beats.submit(() -> write(ending));
      beats.shutdown();
      beats.awaitTermination(LAST_WORDS.toMillis(), MILLISECONDS);
    }
  }
}
