package dev.plumline.decode;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.plumline.change.Event;
import dev.plumline.change.JobFailure;
import dev.plumline.change.Origin;
import dev.plumline.change.Streams;
import dev.plumline.message.Message;
import dev.plumline.schema.Plan;
import dev.plumline.source.SourceRun;
import dev.plumline.testing.Postgres;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.serialization.SerializerConfigImpl;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.util.OneInputStreamOperatorTestHarness;
import org.apache.flink.util.CloseableIterator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class DecodeOperatorTest {
  private static final String T = "CREATE TABLE t (id int PRIMARY KEY)";
  private static final String GOOD = "{\"id\":1}";
  private static final String BAD = "{\"id\":\"one\"}";

  private static final Configuration LOOPBACK =
      Configuration.fromMap(
          Map.of(
              "rest.bind-address",
              "127.0.0.1",
              "jobmanager.bind-host",
              "127.0.0.1",
              "taskmanager.bind-host",
              "127.0.0.1",
              "taskmanager.host",
              "127.0.0.1"));

  @RegisterExtension final Postgres database = new Postgres();
  @TempDir Path directory;

  private Plan plan() {
    return Decoding.plan(
        database, T, "type: file, format: json, path: '" + directory + "'", "name: t");
  }

  private OneInputStreamOperatorTestHarness<Message, Event> open(OperatorSubtaskState state)
      throws Exception {
    var harness =
        new OneInputStreamOperatorTestHarness<>(new DecodeOperator(plan(), () -> Decoding.PLANNED));
    harness.setup(Streams.EVENTS.createSerializer(new SerializerConfigImpl()));
    if (state != null) {
      harness.initializeState(state);
    }
    harness.open();
    return harness;
  }

  private static void send(
      OneInputStreamOperatorTestHarness<Message, Event> harness, String text, int times)
      throws Exception {
    for (int line = 1; line <= times; line++) {
      Message.Place place = new Message.Place("in", 0, new Origin("in:", line), 0, 0);
      harness.processElement(new Message.Json(place, null, text.getBytes(UTF_8)), 0);
    }
  }

  private static List<String> tallies(OneInputStreamOperatorTestHarness<Message, Event> harness) {
    return harness.extractOutputValues().stream()
        .filter(Event.Tally.class::isInstance)
        .map(Event.Tally.class::cast)
        .map(tally -> tally.records() + (tally.exhausted() ? " exhausted" : ""))
        .toList();
  }

  @Test
  void talliesBeforeCheckpointsThatSawAnythingAndAlwaysAtTheEnd() throws Exception {
    try (var harness = open(null)) {
      send(harness, GOOD, 2);
      harness.prepareSnapshotPreBarrier(1);
      harness.prepareSnapshotPreBarrier(2);
      harness.endInput();
      assertThat(tallies(harness)).containsExactly("2", "0");
    }
  }

  @Test
  void onlyTheSourcesRealEndIsExhaustion() throws Exception {
    try (var harness = open(null)) {
      send(harness, GOOD, 1);
      harness.processElement(new Message.End(), 0);
      harness.prepareSnapshotPreBarrier(1);
      harness.endInput();
      assertThat(tallies(harness)).containsExactly("1", "0 exhausted");
    }
  }

  @Test
  void thousandthRejectBeforeAnyAcceptFailsAndNamesTheCause() throws Exception {
    try (var harness = open(null)) {
      send(harness, BAD, 999);
      assertThatThrownBy(() -> send(harness, "{", 1))
          .isInstanceOf(JobFailure.class)
          .hasMessageContainingAll("1,000", "in:1: \"one\" in column id");
    }
  }

  @Test
  void restoredJobThatOnceAcceptedSurvivesABadPatch() throws Exception {
    OperatorSubtaskState state;
    try (var harness = open(null)) {
      send(harness, GOOD, 1);
      state = harness.snapshot(1, 0);
    }
    try (var harness = open(state)) {
      send(harness, BAD, 1500);
      harness.endInput();
      assertThat(tallies(harness)).containsExactly("1500");
    }
  }

  @Test
  void whollyBadFileAfterAGoodOneFailsNoParallelReader() throws Exception {
    Files.writeString(directory.resolve("1.json"), GOOD + "\n");
    Files.writeString(directory.resolve("2.json"), (BAD + "\n").repeat(1500));
    assertThat(rejectsOfThreeReaders()).isEqualTo(1500);
  }

  @Test
  void rejectsOfParallelReadersAddUp() throws Exception {
    for (int file = 0; file < 5; file++) {
      Files.writeString(directory.resolve(file + ".json"), (BAD + "\n").repeat(200));
    }
    assertThatThrownBy(this::rejectsOfThreeReaders)
        .hasStackTraceContaining("rejected 1,000 records");
  }

  private long rejectsOfThreeReaders() throws Exception {
    Plan plan = plan();
    StreamExecutionEnvironment env = StreamExecutionEnvironment.createLocalEnvironment(3, LOOPBACK);
    env.getConfig().enableObjectReuse();
    long rejects = 0;
    try (CloseableIterator<Event> events =
        SourceRun.source(plan)
            .addTo(env)
            .transform("decode", Streams.EVENTS, new DecodeOperator(plan, () -> Decoding.PLANNED))
            .executeAndCollect()) {
      while (events.hasNext()) {
        rejects += events.next() instanceof Event.Reject ? 1 : 0;
      }
    }
    return rejects;
  }
}
