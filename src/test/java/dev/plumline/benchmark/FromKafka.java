package dev.plumline.benchmark;

import dev.plumline.testing.Kafka;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;

/** The reference workload from a topic that already holds it. */
final class FromKafka implements Scenario {
  @Override
  public Report run(Bench bench) throws Exception {
    Workload workload = Workload.reference(bench.settings);
    Layout layout = Layout.usual(bench.server);
    try (Kafka kafka = new Kafka()) {
      String topic = kafka.newTopic(bench.settings.parallelism);
      try (KafkaProducer<String, String> producer =
          kafka.producer(Map.of("batch.size", "262144", "linger.ms", "20"))) {
        IntStream.range(0, workload.changes())
            .forEach(number -> send(producer, topic, workload, number));
      }
      Way plumline =
          new Way(
              "plumline",
              "Plumline",
              (trial, unused) -> {
                Job job = new Job(trial, source(kafka, topic) + Workload.TABLES);
                double seconds =
                    trial.seconds(
                        () -> job.follow(Duration.ofMillis(100)).awaitRecords(workload.changes()));
                return new Timing(seconds, Commits.lastSeconds(trial.database));
              });
      Way stock =
          new Way(
              "jdbc-sink",
              Way.JDBC_SINK.label(),
              (trial, unused) ->
                  StockJob.run(trial, "kafka://" + kafka.bootstrapServers() + "/" + topic));
      Map<Way, Timing> timings =
          bench.race.time(
              workload,
              layout,
              layout == Layout.HEAP && bench.settings.includes(stock)
                  ? List.of(plumline, stock)
                  : List.of(plumline));

      double own = timings.get(plumline).seconds();
      Report report =
          new Report(
                  "From Kafka",
                  Report.format(
                      "The reference workload's %,d changes (%s), from the JVM's start until all are visible. Plumline runs continuously, with RocksDB and 5 s commits. The stock job checkpoints as often, and ends at the last offset.",
                      workload.changes(), layout.words))
              .row("Plumline", Report.seconds(own));
      if (timings.containsKey(stock)) {
        double other = timings.get(stock).seconds();
        report.row(
            stock.label(),
            Report.seconds(other),
            "Plumline is " + Report.times(other / own, "as fast"),
            "at least 2, aiming at 3.5");
      }
      return report;
    }
  }

  /** The job file's source. */
  static String source(Kafka kafka, String topic) {
    return "source: {type: kafka, bootstrap-servers: '%s', topics: %s}\n"
        .formatted(kafka.bootstrapServers(), topic);
  }

  /** Does not wait for the broker. A change that is lost fails the check of the table. */
  static void send(
      KafkaProducer<String, String> producer, String topic, Workload workload, int number) {
    var unused =
        producer.send(
            new ProducerRecord<>(
                topic, Integer.toString(workload.change(number).id()), workload.json(number)));
  }
}
