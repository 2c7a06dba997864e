package dev.plumline.benchmark;

import dev.plumline.testing.Kafka;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;

/**
 * A stream of whole rows with new keys and deletes, from a topic that already holds it.
 *
 * @param clustered whether a local run is held against one on a cluster, and not against SQL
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
    String other = clustered ? CLUSTER : RAW_JSON;
    Map<String, Timing> timings;
    try (Cluster cluster = clustered ? new Cluster(bench) : null;
        Kafka kafka = new Kafka()) {
      String topic = stream.publish(kafka);
      timings =
          bench.race.inTurns(
              List.of(PLUMLINE, other),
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
    double theirs = timings.get(other).seconds();
    return new Report(
            clustered ? "A change stream on a cluster" : "A change stream",
            Report.format(
                "%,d whole-row Debezium changes, %,d of them deletes, on %,d keys into %,d rows (%s). Plumline runs continuously with its defaults, from its start until the last change is visible. Both ways left the same table.",
                stream.changes, stream.deletes(), stream.keys(), stream.rows, layout.words))
        .row(PLUMLINE, Report.seconds(own))
        .row("Its commits alone", Report.seconds(timings.get(PLUMLINE).inner()))
        .row(
            other,
            Report.seconds(theirs),
            clustered
                ? Report.times(theirs / own, "as long")
                : "Plumline is " + Report.times(theirs / own, "as fast"),
            clustered ? "at most 1.25, aiming at 1" : "at least 1.5, aiming at 3");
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
