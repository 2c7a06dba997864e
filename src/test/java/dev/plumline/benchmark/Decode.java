package dev.plumline.benchmark;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.plumline.change.Event;
import dev.plumline.change.Origin;
import dev.plumline.decode.Decoder;
import dev.plumline.decode.Decoding;
import dev.plumline.jobfile.JobFile;
import dev.plumline.message.Message;
import dev.plumline.schema.Planner;
import dev.plumline.testing.Registry;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.json.JsonConverter;

/**
 * The decoder alone, on one thread: the same rows as plain JSON, and as Debezium's JSON and Avro.
 */
final class Decode implements Scenario {
  private static final int ROWS = 20_000;
  private static final String TABLE =
      "CREATE TABLE orders (id bigint PRIMARY KEY, customer int, status text, note text, weight float8, paid boolean, updated_at timestamp)";
  private static final String ROW =
      """
      {"id":%d,"customer":%d,"status":"shipped","note":"leave at door %d","weight":%d.25,"paid":true,"updated_at":%s}""";
  private static final String PAYLOAD =
      """
      {"before":null,"after":%1$s,"source":{"version":"3.0.0.Final","connector":"postgresql",\
      "name":"shop","ts_ms":%2$d,"snapshot":"false","db":"shop","sequence":"[null,\\"%3$d\\"]","schema":"public",\
      "table":"orders","txId":%3$d,"lsn":%3$d,"xmin":null},"transaction":null,"op":"c","ts_ms":%2$d}""";

  @Override
  public Report run(Bench bench) throws Exception {
    List<Message> plain = new ArrayList<>();
    List<Message> debezium = new ArrayList<>();
    List<Message> bare = new ArrayList<>();
    List<Message> avro = new ArrayList<>();
    String schema = schema();
    try (Trial trial = bench.trial(List.of(TABLE));
        Registry registry = new Registry();
        JsonConverter connect = new JsonConverter()) {
      connect.configure(Map.of(), false);
      for (int id = 0; id < ROWS; id++) {
        Instant time = Instant.parse("2026-01-01T00:00:00Z").plusSeconds(id);
        long millis = time.toEpochMilli();
        String payload = PAYLOAD.formatted(row(id, millis + "000"), millis, 30_000_000 + id);
        byte[] whole = "{\"schema\":%s,\"payload\":%s}".formatted(schema, payload).getBytes(UTF_8);
        String row = row(id, "\"" + time.toString().replace("Z", "") + "\"");
        SchemaAndValue event = connect.toConnectData("orders", whole);
        plain.add(message(id, row.getBytes(UTF_8)));
        debezium.add(message(id, whole));
        bare.add(message(id, payload.getBytes(UTF_8)));
        avro.add(message(id, registry.convert(event.schema(), event.value())));
      }
      long checksum = checksum(decoder(trial, "json"), plain);
      double plainRate = rate(bench, decoder(trial, "json"), plain, checksum);
      double debeziumRate = rate(bench, decoder(trial, "debezium-json"), debezium, checksum);
      double bareRate = rate(bench, decoder(trial, "debezium-json"), bare, checksum);
      double avroRate =
          rate(bench, decoder(trial, "debezium-avro, " + registry.yaml()), avro, checksum);
      return new Report(
              "Decoding",
              "One thread decodes the same rows of 7 columns from memory, after a run to warm up.")
          .row("Plain JSON, " + size(plain), perSecond(plainRate))
          .row(
              "Debezium with schemas, " + size(debezium),
              perSecond(debeziumRate),
              Report.times(debeziumRate / plainRate, "as fast"),
              "at least 0.33")
          .row("Debezium without schemas, " + size(bare), perSecond(bareRate))
          .row(
              "Debezium in Avro, " + size(avro),
              perSecond(avroRate),
              Report.times(avroRate / bareRate, "as fast as without schemas"),
              "at least 1");
    }
  }

  private static String perSecond(double rate) {
    return Report.format("%,.0f records/s", rate);
  }

  private static String row(int id, String time) {
    return ROW.formatted(id, id * 31 % 5000, id % 100, id % 40, time);
  }

  private static String schema() {
    String row =
        fields(
                "int64 id",
                "int32 customer",
                "string status",
                "string note",
                "double weight",
                "boolean paid")
            + ",{\"type\":\"int64\",\"optional\":true,\"name\":\"io.debezium.time.MicroTimestamp\",\"version\":1,\"field\":\"updated_at\"}";
    String source =
        fields(
            "string version",
            "string connector",
            "string name",
            "int64 ts_ms",
            "string snapshot",
            "string db",
            "string sequence",
            "string schema",
            "string table",
            "int64 txId",
            "int64 lsn",
            "int64 xmin");
    String transaction = fields("string id", "int64 total_order", "int64 data_collection_order");
    return """
        {"type":"struct","fields":[\
        {"type":"struct","fields":[%1$s],"optional":true,"name":"shop.public.orders.Value","field":"before"},\
        {"type":"struct","fields":[%1$s],"optional":true,"name":"shop.public.orders.Value","field":"after"},\
        {"type":"struct","fields":[%2$s],"optional":false,"name":"io.debezium.connector.postgresql.Source","field":"source"},\
        {"type":"struct","fields":[%3$s],"optional":true,"name":"event.block","version":1,"field":"transaction"},\
        %4$s],"optional":false,"name":"shop.public.orders.Envelope","version":2}"""
        .formatted(row, source, transaction, fields("string op", "int64 ts_ms"));
  }

  /** Each field is given as its type and its name. */
  private static String fields(String... fields) {
    return Stream.of(fields)
        .map(
            field ->
                field.replaceFirst(
                    "(.*) (.*)", "{\"type\":\"$1\",\"optional\":true,\"field\":\"$2\"}"))
        .collect(joining(","));
  }

  private static Message message(int number, byte[] value) {
    return new Message.Json(
        new Message.Place("orders", 0, new Origin("orders:", number + 1L), 0, 0), null, value);
  }

  private static String size(List<Message> messages) {
    return Report.format(
        "%,d bytes", ((Message.Json) messages.get(messages.size() - 1)).value().length);
  }

  private static Decoder decoder(Trial trial, String format) throws Exception {
    // The broker is never asked.
    String source =
        "{type: kafka, bootstrap-servers: '127.0.0.1:1', topics: orders, format: " + format + "}";
    Job job = new Job(trial, "source: " + source + "\ntables: [{name: orders}]");
    return Decoding.decoder(
        Planner.plan(
            JobFile.read(job.file().toString(), Map.of()).job(),
            trial.database.session(),
            List.of()));
  }

  private static long checksum(Decoder decoder, List<Message> messages) {
    long[] sum = {0};
    messages.forEach(
        message ->
            decoder.decode(
                message,
                event ->
                    sum[0] =
                        31 * sum[0]
                            + Arrays.hashCode(change(event).key())
                            + Arrays.hashCode(change(event).cells())));
    return sum[0];
  }

  private static Event.Change change(Event event) {
    if (event instanceof Event.Change change) {
      return change;
    }
    throw new IllegalStateException("The decoder gave " + event);
  }

  private static double rate(Bench bench, Decoder decoder, List<Message> messages, long checksum) {
    Bench.requireEqual("The checksum of the rows", checksum(decoder, messages), checksum);
    int passes = bench.settings.scaled(50);
    double[] rates = new double[1 + bench.settings.runs];
    for (int run = 0; run < rates.length; run++) {
      // The events escape, so that the compiler cannot do away with them.
      Event[] last = new Event[1];
      Consumer<Event> out = event -> last[0] = change(event);
      long start = System.nanoTime();
      for (int pass = 0; pass < passes; pass++) {
        messages.forEach(message -> decoder.decode(message, out));
      }
      rates[run] = 1e9 * passes * messages.size() / (System.nanoTime() - start);
    }
    return Timing.median(Arrays.stream(rates).skip(1));
  }
}
