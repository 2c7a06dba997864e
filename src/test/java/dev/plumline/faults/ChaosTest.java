package dev.plumline.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.plumline.config.JobSpec;
import dev.plumline.db.Database;
import dev.plumline.db.Session;
import dev.plumline.ledger.Status;
import dev.plumline.testing.Job;
import dev.plumline.testing.Kafka;
import dev.plumline.testing.Oracle;
import dev.plumline.testing.Postgres;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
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
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * A merge table, an append table, an export and the rejects, fed from Kafka while things break.
 * Each kind of fault strikes once, or {@code -Dplumline.faults=N} strike in all, in the order that
 * {@code -Dplumline.seed} gives. {@code -Dplumline.faults.only} is a pattern for the kinds. {@link
 * DatabaseServer} says how to run it on another server.
 */
class ChaosTest {
  private static final long SEED = Long.getLong("plumline.seed", 1);
  private static final Duration PATIENCE = Duration.ofMinutes(5);

  /** The append table refuses each change whose number is a multiple of this. */
  private static final int REFUSED = 997;

  @AutoClose final DatabaseServer server = new DatabaseServer();
  @AutoClose final Relay relay = new Relay(server.address());
  @AutoClose final Kafka kafka = new Kafka();
  @RegisterExtension final Job job = new Job(new Postgres(relay.address()));
  @AutoClose final Database observer = new Database(job.db.target(), "");

  private final Random random = new Random(SEED);
  private JobSpec spec;

  private enum Kind {
    TASK_MANAGER,
    JOB_MANAGER,
    DATABASE,
    SEGMENT,
    BROKER,
    IN_COPY,
    AFTER_COPY,
    BEFORE_COMMIT,
    AFTER_COMMIT,
    LOCK
  }

  ChaosTest() throws IOException {}

  @Test
  void everyRecordLandsOnceWhateverBreaks() throws Exception {
    List<Kind> faults = schedule();
    String topic = kafka.newTopic(3);
    define(topic);
    spec = job.spec();
    Instant start = Instant.now();
    try (RecoveringCluster cluster = new RecoveringCluster();
        Traffic feed = new Traffic(kafka, topic, SEED, 100 * faults.size())) {
      cluster.submit(job.graph(null, false));
      awaitCommit(cluster);
      for (Kind fault : faults) {
        System.out.printf("%4d s  %s%n", Duration.between(start, Instant.now()).toSeconds(), fault);
        strike(fault, cluster);
        // The others are followed by the next fault while the job is still recovering.
        if (random.nextInt(3) > 0) {
          awaitCommit(cluster);
        }
      }
      feed.finish();
      long records = feed.changes() + feed.broken().size();
      waitFor(
          cluster,
          "all records",
          () -> totals().records() >= records && exported().size() >= feed.changes());
      cluster.cancelJob();

      assertThat(totals().records()).isEqualTo(records);
      assertLanded(feed);
      System.out.printf(
          "Seed %d on %s: %,d records and %d faults in %d s: %s%n",
          SEED,
          job.db.server().title(),
          records,
          faults.size(),
          Duration.between(start, Instant.now()).toSeconds(),
          faults.stream()
              .collect(Collectors.groupingBy(kind -> kind, TreeMap::new, Collectors.counting())));
    }
  }

  /** Rounds of all the kinds that the server allows, each round shuffled. */
  private List<Kind> schedule() {
    List<Kind> kinds = new ArrayList<>(List.of(Kind.values()));
    kinds.removeIf(
        kind ->
            (kind == Kind.DATABASE && !server.restarts())
                || (kind == Kind.SEGMENT && !server.losesSegments()));
    kinds.removeIf(kind -> !kind.name().matches(System.getProperty("plumline.faults.only", ".*")));
    assertThat(kinds).as("kinds of fault").isNotEmpty();
    int count = Integer.getInteger("plumline.faults", kinds.size());
    List<Kind> faults = new ArrayList<>();
    while (faults.size() < count) {
      Collections.shuffle(kinds, random);
      faults.addAll(kinds);
    }
    return faults.subList(0, count);
  }

  private void define(String topic) {
    job.db.execute(
        Oracle.TABLE
            + "; CREATE TABLE journal (n bigint CHECK (n % "
            + REFUSED
            + " <> 0), op text)");
    job.flink.addAll(
        Configuration.fromMap(
            Map.of(
                "state.backend.type", "rocksdb",
                "execution.checkpointing.incremental", "true",
                "execution.checkpointing.timeout", "4s",
                "restart-strategy.exponential-delay.max-backoff", "500ms")));
    job.parallelism(3)
        .define(
            """
            source: {type: kafka, format: json, bootstrap-servers: '%s', topics: %s}
            batch: {size: 50, timeout: 500ms}
            tables:
              - {name: t, from: .*, order-by: v, delete-when: {op: D}, unknown-fields: ignore}
              - name: journal
                from: .*
                mode: copy
                unknown-fields: ignore
                export: {path: out, prefix: '{op}', rows: changes, roll: 3s}
            """
                .formatted(kafka.bootstrapServers(), topic));
  }

  private void strike(Kind fault, RecoveringCluster cluster) throws Exception {
    switch (fault) {
      case TASK_MANAGER -> cluster.replaceTaskManager();
      case JOB_MANAGER -> cluster.replaceJobManager();
      case DATABASE -> server.restart();
      case SEGMENT -> {
        long choice = random.nextLong();
        waitFor(cluster, "a segment process", () -> server.killSegmentProcess(job.db, choice));
      }
      case BROKER -> {
        kafka.stop();
        kafka.start();
      }
      case IN_COPY, AFTER_COPY, BEFORE_COMMIT, AFTER_COMMIT -> {
        Future<Void> cut = relay.cut(Relay.Cut.valueOf(fault.name()));
        waitFor(cluster, "the cut", cut::isDone);
      }
      case LOCK -> waitFor(cluster, "a lock", () -> holdLock(cluster));
    }
  }

  /** Holds up a commit until a checkpoint has timed out behind it. */
  private boolean holdLock(RecoveringCluster cluster) throws Exception {
    // While a restored commit waits, Flink starts no checkpoint at all.
    if (!cluster.allTasksRun()) {
      return false;
    }
    try (Session holder = job.db.session()) {
      holder.jdbc().setAutoCommit(false);
      holder.execute("LOCK t IN SHARE MODE");
      Instant since = Instant.now();
      waitFor(
          cluster,
          "a blocked commit",
          () ->
              holder.exists(
                  "SELECT 1 FROM pg_locks WHERE relation = 't'::regclass AND NOT granted"));
      waitFor(cluster, "an expired checkpoint", () -> cluster.checkpointExpiredSince(since));
      return true;
    }
  }

  private void awaitCommit(RecoveringCluster cluster) {
    long[] first = {Long.MAX_VALUE};
    waitFor(
        cluster,
        "a commit",
        () -> {
          long commits = totals().commits();
          first[0] = Math.min(first[0], commits);
          return commits > first[0];
        });
  }

  /** Waits while the job lives. The test's own queries may fail meanwhile, as the job's do. */
  private static void waitFor(RecoveringCluster cluster, String what, Callable<Boolean> condition) {
    await(what)
        .pollInSameThread()
        .pollInterval(Duration.ofMillis(300))
        .atMost(PATIENCE)
        .failFast(cluster::assertAlive)
        .ignoreExceptionsMatching(
            error -> Stream.of(error, error.getCause()).anyMatch(SQLException.class::isInstance))
        .until(condition);
  }

  private Status totals() throws Exception {
    return observer.once(session -> Status.totals(session, spec));
  }

  private void assertLanded(Traffic feed) throws IOException {
    List<String> all = LongStream.range(0, feed.changes()).mapToObj(Long::toString).toList();
    Map<Boolean, List<String>> refused =
        all.stream().collect(Collectors.partitioningBy(n -> Long.parseLong(n) % REFUSED == 0));
    assertSame("merged", job.db.rows(Oracle.QUERY), List.of(feed.oracle.rows()));
    assertSame("appended", job.db.rows("SELECT n FROM journal"), refused.get(false));
    assertSame("exported", exported(), all);
    assertSame(
        "refused",
        job.db.rows(
            "SELECT record::json ->> 'n' FROM plumline.rejects WHERE table_name IS NOT NULL"),
        refused.get(true));
    assertSame(
        "unreadable",
        job.db.rows("SELECT record FROM plumline.rejects WHERE table_name IS NULL"),
        feed.broken());
  }

  /** Names only the differences, and is quick for long lists. */
  private static void assertSame(String what, List<String> actual, List<String> expected) {
    Map<String, Integer> surplus = new TreeMap<>();
    actual.forEach(row -> surplus.merge(row, 1, Integer::sum));
    expected.forEach(row -> surplus.merge(row, -1, Integer::sum));
    surplus.values().removeIf(times -> times == 0);
    assertThat(expected).as(what).isNotEmpty();
    assertThat(surplus).as("%s rows, by how often each is there too much", what).isEmpty();
  }

  private List<String> exported() throws IOException {
    ObjectMapper json = new ObjectMapper();
    List<String> numbers = new ArrayList<>();
    for (String prefix : job.db.rows("SELECT prefix FROM plumline.exports")) {
      try (var files =
          Files.newDirectoryStream(job.folder().resolve("out").resolve(prefix), "part-*.jsonl")) {
        for (Path file : files) {
          for (String line : Files.readAllLines(file)) {
            numbers.add(json.readTree(line).get("n").asText());
          }
        }
      }
    }
    return numbers;
  }
}
