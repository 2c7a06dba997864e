package dev.plumline.fold;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.plumline.change.Cells;
import dev.plumline.change.Event;
import dev.plumline.change.Origin;
import dev.plumline.change.Streams;
import dev.plumline.decode.Decoder;
import dev.plumline.decode.Decoding;
import dev.plumline.message.Message;
import dev.plumline.schema.Plan;
import dev.plumline.testing.CellText;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.streaming.util.KeyedOneInputStreamOperatorTestHarness;

/** Decodes and folds Kafka records for one table, with a checkpoint after each call. */
final class Folding implements AutoCloseable {
  final List<String> warnings = new ArrayList<>();

  private final Map<String, String> rows = new TreeMap<>();
  private KeyedOneInputStreamOperatorTestHarness<RowKey, Event, Event> fold;
  private Plan plan;
  private Decoder decoder;
  private long count;

  /** Starts under a plan, from a snapshot of what ran before, if anything did. */
  Folding start(Plan next) throws Exception {
    OperatorSubtaskState state = fold == null ? null : fold.snapshot(++count, 0);
    close();
    plan = next;
    decoder = Decoding.decoder(plan);
    fold =
        new KeyedOneInputStreamOperatorTestHarness<>(
            new FoldOperator(plan), RowKey::of, RowKey.TYPE);
    fold.setup(Streams.EVENTS.createSerializer(null));
    if (state != null) {
      fold.initializeState(state);
    }
    fold.open();
    return this;
  }

  /** Single quotes stand for double ones. */
  Folding feed(int partition, String... records) throws Exception {
    List<Event> events = new ArrayList<>();
    for (String record : records) {
      Origin origin = new Origin("t-" + partition + "@", ++count);
      decoder.decode(
          new Message.Json(
              new Message.Place("t", Event.Change.BY_ARRIVAL, origin, 0, 0),
              null,
              record.replace('\'', '"').getBytes(UTF_8)),
          events::add);
    }
    events.add(decoder.takeTally(true));
    for (Event event : events) {
      fold.processElement(event, 0);
    }
    fold.prepareSnapshotPreBarrier(++count);
    fold.extractOutputValues().forEach(this::take);
    fold.getOutput().clear();
    return this;
  }

  private void take(Event event) {
    if (event instanceof Event.Tally tally) {
      tally.tables().values().forEach(table -> warnings.addAll(table.warnings()));
    } else if (event instanceof Event.Row row) {
      int columns = plan.feeds().get(0).target().columns().size();
      Cells cells = new Cells(columns).over(row.cells());
      String text =
          IntStream.range(0, columns)
              .mapToObj(column -> CellText.of(cells, column))
              .collect(joining("|"));
      rows.compute(HexFormat.of().formatHex(row.key()), (key, was) -> row.live() ? text : null);
    } else {
      throw new AssertionError(event);
    }
  }

  /** The live rows, each as its values joined by {@code |}. */
  List<String> rows() {
    return List.copyOf(rows.values());
  }

  @Override
  public void close() throws Exception {
    if (fold != null) {
      fold.close();
    }
  }
}
