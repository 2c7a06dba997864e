package dev.plumline.benchmark;

import dev.plumline.testing.Kafka;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;

/**
 * A stream of whole rows with new keys and deletes, from a topic that already holds it.
 *
 * @param clustered whether it also runs on a cluster
 */
record Streaming(boolean clustered) implements Scenario {
  private static final Duration LOOK_EVERY = Duration.ofMillis(100);
  private static final String PLUMLINE = "Plumline";
  private static final String RAW_JSON = "Raw JSON and SQL";
  private static final String CLUSTER = "Plumline on a cluster, at parallelism 2";

  @Override
  public Report run(Bench bench) throws Exception {
    ChangeStream stream = new ChangeStream(bench.settings);
    Layout layout = Layout.usual(bench.server);
    Map<String, Timing> timings;
    try (Cluster cluster = clustered ? new Cluster(bench) : null;
        Kafka kafka = new Kafka()) {
      String topic = stream.publish(kafka);
      timings =
          bench.race.inTurns(
              clustered ? List.of(PLUMLINE, RAW_JSON, CLUSTER) : List.of(PLUMLINE, RAW_JSON),
              way -> {
                try (Trial trial = stream.trial(bench, layout)) {
                  Job job = new Job(trial, yaml(kafka, topic));
                  Timing timing =
                      switch (way) {
                        case PLUMLINE -> follow(trial, job::start, stream);
                        case CLUSTER -> follow(trial, () -> cluster.submit(trial, job), stream);
                        default -> RawJson.load(trial, kafka, topic, stream.changes);
                      };
                  Bench.progress("  %s: %.2f s", way, timing.seconds());
                  if (way.equals(CLUSTER)) {
                    cluster.cancel();
                  }
                  stream.check(trial.database);
                  return timing;
                }
              });
    }
    double own = timings.get(PLUMLINE).seconds();
    double sql = timings.get(RAW_JSON).seconds();
    Report report =
        new Report(
                "A change stream",
                Report.format(
                    "%,d whole-row Debezium changes, %,d of them deletes, on %,d keys into %,d rows (%s). Plumline runs continuously with its defaults, from its start until the last change is visible. Every way left the same table.",
                    stream.changes, stream.deletes(), stream.keys(), stream.rows, layout.words))
            .row(PLUMLINE, Report.seconds(own))
            .row("Its commits alone", Report.seconds(timings.get(PLUMLINE).inner()))
            .row(
                RAW_JSON,
                Report.seconds(sql),
                "Plumline is " + Report.times(sql / own, "as fast"),
                "at least 1.5, aiming at 3");
    if (clustered) {
      double seconds = timings.get(CLUSTER).seconds();
      report.row(
          CLUSTER,
          Report.seconds(seconds),
          Report.times(seconds / own, "as long"),
          "at most 1.25, aiming at 1");
    }
    return report;
  }

  static String yaml(Kafka kafka, String topic) {
    return """
        source:
          type: kafka
          bootstrap-servers: '%s'
          topics: %s
          format: debezium-json
          debezium: {decimals: text}
        tables: [{name: t, key: id}]
        """
        .formatted(kafka.bootstrapServers(), topic);
  }

  private static Timing follow(Trial trial, Callable<Child> start, ChangeStream stream)
      throws Exception {
    double seconds =
        trial.seconds(
            () ->
                new Commits(trial.database, start.call(), LOOK_EVERY).awaitRecords(stream.changes));
    return new Timing(
        seconds, trial.database.number("SELECT sum(millis) FROM plumline.table_commits") / 1e3);
  }
}
