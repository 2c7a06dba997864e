package dev.plumline.faults;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.plumline.config.JobSpec;
import dev.plumline.db.Database;
import dev.plumline.db.Session;
import dev.plumline.ledger.Status;
import dev.plumline.ledger.WorkSchema;
import dev.plumline.testing.Job;
import dev.plumline.testing.Kafka;
import dev.plumline.testing.Postgres;
import dev.plumline.testing.S3;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * The {@link Traffic} lands, with its export on S3, while things break. Each kind of fault strikes
 * once, or {@code -Dplumline.faults=N} strike in all, in the order that {@code -Dplumline.seed}
 * gives. {@code -Dplumline.faults.only} is a pattern for the kinds. A busy machine needs a longer
 * {@code -Dplumline.faults.timeout} for its checkpoints. {@link DatabaseServer} says how to run it
 * on another server.
 */
class ChaosTest {
  private static final long SEED = Long.getLong("plumline.seed", 1);
  private static final Duration PATIENCE = Duration.ofMinutes(5);

  /** Before one fault in so many, the target is damaged again if it has been mended. */
  private static final int SYNC_EVERY = 8;

  @AutoClose final DatabaseServer server = new DatabaseServer();
  @AutoClose final Relay relay = new Relay(server.address());
  @AutoClose final FetchRelay fetches = new FetchRelay();
  @AutoClose final Kafka kafka = new Kafka();
  @RegisterExtension final S3 store = new S3();
  @RegisterExtension final Job job = new Job(new Postgres(relay.address()));
  @AutoClose final Database observer = new Database(job.db.target());

  private final Random random = new Random(SEED);
  private final boolean gpfdist = DatabaseServer.fetchesFromHere(job.db);
  private RecoveringCluster cluster;
  private JobSpec spec;

  /** What can break, and how often in a round. What takes seconds to come back breaks once. */
  private enum Kind {
    TASK_MANAGER(3),
    JOB_MANAGER(1),
    DATABASE(1),
    SEGMENT(1),
    BROKER(1),
    STORE(2),
    NETWORK(2),
    IN_COPY(3),
    IN_FETCH(3),
    AFTER_COPY(3),
    BEFORE_COMMIT(3),
    AFTER_COMMIT(3),
    LOCK(1);

    final int times;

    Kind(int times) {
      this.times = times;
    }
  }

  ChaosTest() throws IOException {}

  @Test
  void everyRecordLandsOnceWhateverBreaks() throws Exception {
    List<Kind> faults = schedule();
    Journal journal = new Journal(SEED, 30 * faults.size(), "s3://bucket/out", this::exported);
    try (Traffic traffic = new Traffic(kafka, SEED, journal);
        RecoveringCluster flink = new RecoveringCluster();
        Syncs syncs = new Syncs(define(traffic))) {
      cluster = flink;
      cluster.submit(job.graph(null, false));
      traffic.start(Duration.ofMillis(250), 4);
      awaitCommit();
      Instant start = Instant.now();
      int sawWaiting = 0;
      for (int i = 0; i < faults.size(); i++) {
        System.out.printf("%4d %7.1f s  %s%n", i + 1, seconds(start), faults.get(i));
        if (random.nextBoolean()) {
          traffic.shop.reshape();
        }
        if (i % SYNC_EVERY == 0) {
          syncs.add();
        }
        strike(faults.get(i));
        // The others are followed by the next fault while the job is still recovering.
        if (random.nextInt(3) > 0) {
          awaitCommit();
          sawWaiting += rowsWait() ? 1 : 0;
        }
      }
      waitFor("a waiting row", this::rowsWait);
      syncs.finish();
      traffic.finish();
      waitFor("all records", () -> totals().records() >= traffic.records());
      waitFor("the export", journal::allExported);
      cluster.cancelJob();

      assertThat(totals().records()).isEqualTo(traffic.records());
      traffic.assertLanded(job.db);
      assertThat(rowsWait()).isFalse();
      assertThat(job.db.rows("SELECT statement FROM plumline.ddl")).doesNotHaveDuplicates();
      System.out.printf(
          "Seed %d on %s%s: %,d records, %d DDL statements and %d faults in %.0f s; rows waited after %d: %s%n",
          SEED,
          job.db.server().title(),
          gpfdist ? " with gpfdist" : "",
          traffic.records(),
          job.db.count("plumline.ddl"),
          faults.size(),
          seconds(start),
          sawWaiting,
          faults.stream().collect(groupingBy(kind -> kind, TreeMap::new, counting())));
    }
  }

  /** Shuffled rounds of the kinds that the server allows. The first has each of them once. */
  private List<Kind> schedule() {
    List<Kind> kinds = new ArrayList<>(List.of(Kind.values()));
    kinds.removeIf(
        kind ->
            (kind == Kind.DATABASE && !server.restarts())
                || (kind == Kind.SEGMENT && !server.losesSegments())
                || (kind == Kind.IN_FETCH && !gpfdist));
    kinds.removeIf(kind -> !kind.name().matches(System.getProperty("plumline.faults.only", ".*")));
    assertThat(kinds).as("kinds of fault").isNotEmpty();
    int count = Integer.getInteger("plumline.faults", kinds.size());
    List<Kind> faults = new ArrayList<>();
    while (faults.size() < count) {
      List<Kind> round = new ArrayList<>();
      kinds.forEach(
          kind -> round.addAll(Collections.nCopies(faults.isEmpty() ? 1 : kind.times, kind)));
      Collections.shuffle(round, random);
      faults.addAll(round);
    }
    return faults.subList(0, count);
  }

  private JobSpec define(Traffic traffic) throws IOException {
    job.flink.addAll(
        Configuration.fromMap(
            Map.of(
                "state.backend.type", "rocksdb",
                "execution.checkpointing.incremental", "true",
                "execution.checkpointing.timeout",
                    System.getProperty("plumline.faults.timeout", "4s"),
                "restart-strategy.exponential-delay.max-backoff", "200ms")));
    traffic.define(
        job.parallelism(2), "batch: {size: 50, timeout: 300ms}", gpfdist ? fetches.start() : "");
    spec = job.spec();
    return spec;
  }

  private void strike(Kind fault) throws Exception {
    switch (fault) {
      case TASK_MANAGER -> cluster.replaceTaskManager();
      case JOB_MANAGER -> cluster.replaceJobManager();
      case DATABASE -> server.restart();
      case SEGMENT -> {
        long choice = random.nextLong();
        waitFor("a segment process", () -> server.killSegmentProcess(job.db, choice));
      }
      case BROKER -> {
        kafka.stop();
        kafka.start();
      }
      case STORE -> stopTheStore();
      case NETWORK -> {
        long before = relay.refusals();
        relay.refuse(true);
        waitFor("refused connections", () -> relay.refusals() >= before + 6);
        relay.refuse(false);
      }
      case IN_FETCH -> awaitCut(fetches.cut());
      case IN_COPY, AFTER_COPY, BEFORE_COMMIT, AFTER_COMMIT ->
          awaitCut(relay.cut(Relay.Cut.valueOf(fault.name())));
      case LOCK -> waitFor("a lock", this::holdLock);
    }
  }

  private void awaitCut(Future<Void> cut) {
    waitFor("the cut", cut::isDone);
  }

  /** It stays away for more requests than its client makes before it gives the job an error. */
  private void stopTheStore() throws Exception {
    store.stop();
    int port = URI.create(store.endpoint()).getPort();
    try (ServerSocket standIn = new ServerSocket(port, 0, InetAddress.getLoopbackAddress())) {
      standIn.setSoTimeout((int) PATIENCE.toMillis());
      for (int request = 0; request < 12; request++) {
        standIn.accept().close();
      }
    }
    store.start();
  }

  /** Holds up a commit until a checkpoint has timed out behind it. */
  private boolean holdLock() throws Exception {
    // While a restored commit waits, Flink starts no checkpoint at all.
    if (!cluster.allTasksRun()) {
      return false;
    }
    try (Session holder = job.db.session()) {
      holder.jdbc().setAutoCommit(false);
      holder.execute("LOCK t IN SHARE MODE");
      Instant since = Instant.now();
      waitFor(
          "a blocked commit",
          () ->
              holder.exists(
                  "SELECT 1 FROM pg_locks WHERE relation = 't'::regclass AND NOT granted"));
      waitFor("an expired checkpoint", () -> cluster.checkpointExpiredSince(since));
      return true;
    }
  }

  private void awaitCommit() {
    long before = relay.commits();
    waitFor("a commit", () -> relay.commits() > before);
  }

  /** Waits while the job lives. The test's own queries may fail meanwhile, as the job's do. */
  private void waitFor(String what, Callable<Boolean> condition) {
    await(what)
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(100))
        .atMost(PATIENCE)
        .failFast(cluster::assertAlive)
        .ignoreExceptionsMatching(
            error -> Stream.of(error, error.getCause()).anyMatch(SQLException.class::isInstance))
        .until(condition);
  }

  private Status totals() throws Exception {
    return observer.retrying(session -> Status.totals(session, spec));
  }

  private boolean rowsWait() throws Exception {
    return !observer
        .retrying(session -> Status.waitingRows(session, new WorkSchema(spec)))
        .isEmpty();
  }

  private Stream<String> exported() {
    return store.keys().stream()
        .filter(key -> key.endsWith(".jsonl"))
        .flatMap(key -> new String(store.get(key), UTF_8).lines());
  }

  private static double seconds(Instant since) {
    return Duration.between(since, Instant.now()).toMillis() / 1e3;
  }
}
