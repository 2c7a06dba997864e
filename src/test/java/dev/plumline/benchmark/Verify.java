package dev.plumline.benchmark;

import dev.plumline.db.Session;
import dev.plumline.ledger.WorkSchema;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyIn;
import org.postgresql.copy.CopyOut;

/**
 * {@code verify} against the least that a comparison costs, and how long {@code sync} holds a job's
 * commits back. Upstream is another schema of the same database.
 */
final class Verify implements Scenario {
  private static final String COLUMNS =
      "id bigint, price numeric(10, 2), at timestamptz, n int, note text";

  @Override
  public Report run(Bench bench) throws Exception {
    int rows = bench.settings.scaled(10_000_000);
    List<Double> floors = new ArrayList<>();
    List<Double> large = new ArrayList<>();
    List<Double> small = new ArrayList<>();
    double held;
    try (Trial trial = bench.trial(tables(rows))) {
      Job job = job(trial, new Inbox(trial));
      for (int run = 0; run < bench.settings.runs; run++) {
        floors.add(trial.seconds(() -> pipeAndJoin(trial)));
        large.add(trial.seconds(() -> job.start("verify").finish()));
      }
    }
    try (Trial trial = bench.trial(tables(rows / 10))) {
      Inbox inbox = new Inbox(trial);
      Job job = job(trial, inbox);
      for (int run = 0; run < bench.settings.runs; run++) {
        small.add(trial.seconds(() -> job.start("verify").finish()));
      }
      held = longestHold(trial, job, inbox);
    }
    return new Report(
            "Verify and sync", Report.format("%,d rows of five columns, in a 512 MiB heap.", rows))
        .row(
            "`verify`, against `COPY TO` piped into `COPY FROM` and one join",
            Report.seconds(median(large)) + " against " + Report.seconds(median(floors)),
            Report.times(median(large) / median(floors), "as long"),
            "at most 2")
        .row(
            "Against a tenth of the rows",
            Report.seconds(median(large)) + " against " + Report.seconds(median(small)),
            Report.times(median(large) / median(small), "as long"),
            "at most 12")
        .row(
            Report.format(
                "The longest wait for the commit lock while `sync` mends %,d of %,d rows beside a busy job",
                rows / 40, rows / 10),
            Report.seconds(held),
            "",
            "at most 5 s");
  }

  private static double median(List<Double> seconds) {
    return Timing.median(seconds.stream().mapToDouble(Double::doubleValue));
  }

  private static List<String> tables(int rows) {
    return List.of(
        "CREATE SCHEMA app; CREATE TABLE app.t (%s); CREATE TABLE t (%1$s)".formatted(COLUMNS),
        "INSERT INTO app.t SELECT n, n %% 100000 / 100.0, timestamptz '2026-01-01Z' + n * interval '1 second', n %% 1000, md5(n::text) FROM generate_series(1, %d) n"
            .formatted(rows),
        "INSERT INTO t SELECT * FROM app.t",
        "ALTER TABLE app.t ADD PRIMARY KEY (id); ALTER TABLE t ADD PRIMARY KEY (id)",
        "VACUUM ANALYZE");
  }

  private static Job job(Trial trial, Inbox inbox) throws Exception {
    String upstream =
        "upstream: {url: %s, username: %s, password: '${PGPASSWORD:-}'}\n"
            .formatted(Job.quoted(trial.database.url), Job.quoted(trial.database.user));
    return new Job(
            trial, inbox.source("json") + upstream + "batch: {timeout: 1s}\ntables: [{name: t}]")
        .heap("512m");
  }

  private static void pipeAndJoin(Trial trial) throws Exception {
    Session target = trial.database.session();
    try (Session upstream = trial.database.connect()) {
      target.execute("CREATE TEMP TABLE copied (LIKE t)");
      CopyOut out =
          upstream.jdbc().unwrap(PGConnection.class).getCopyAPI().copyOut("COPY app.t TO STDOUT");
      CopyIn in =
          target.jdbc().unwrap(PGConnection.class).getCopyAPI().copyIn("COPY copied FROM STDIN");
      for (byte[] row = out.readFromCopy(); row != null; row = out.readFromCopy()) {
        in.writeToCopy(row, 0, row.length);
      }
      in.endCopy();
    }
    target.execute("ANALYZE copied (id); SET work_mem = '256MB'");
    Bench.requireEqual(
        "The number of rows that differ",
        target.number(
            "SELECT count(*) FROM t FULL JOIN copied c USING (id) WHERE (t.price, t.at, t.n, t.note) IS DISTINCT FROM (c.price, c.at, c.n, c.note)"),
        0L);
    target.execute("DROP TABLE copied");
  }

  /** Asks for the lock as a commit does, again and again, while every fourth row is mended. */
  private static double longestHold(Trial trial, Job job, Inbox inbox) throws Exception {
    trial.database.execute("UPDATE t SET note = 'damaged' WHERE id % 4 = 0");
    String unchanged = "{\"id\":1,\"n\":1}";
    inbox.add(Stream.of(unchanged));
    job.follow(Duration.ofMillis(100)).awaitRecords(1);
    Child sync = job.start("sync");
    FutureTask<String> end = new FutureTask<>(sync::finish);
    new Thread(end).start();
    long longest = 0;
    while (!end.isDone()) {
      inbox.add(Stream.of(unchanged));
      long start = System.nanoTime();
      new WorkSchema("plumline", "job").awaitCommit(trial.database.session());
      longest = Math.max(longest, System.nanoTime() - start);
      Thread.sleep(100);
    }
    end.get();
    Bench.requireEqual(
        "The number of damaged rows",
        trial.database.number("SELECT count(*) FROM t WHERE note = 'damaged'"),
        0L);
    return longest / 1e9;
  }
}
