package dev.plumline.decode;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.change.Cells;
import dev.plumline.change.Event;
import dev.plumline.change.Origin;
import dev.plumline.config.JobSpec;
import dev.plumline.db.Session;
import dev.plumline.jobfile.JobFile;
import dev.plumline.message.Message;
import dev.plumline.schema.Feed;
import dev.plumline.schema.Plan;
import dev.plumline.schema.Planner;
import dev.plumline.testing.CellText;
import dev.plumline.testing.Postgres;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A decoder for tables that are planned on a real database, with its events written as text. */
public final class Decoding {
  public static final String FILE = "type: file, path: in";
  public static final String KAFKA = "type: kafka, bootstrap-servers: '127.0.0.1:1', topics: [t]";

  static final Shapes PLANNED = new Shapes() {};

  public final Plan plan;
  public final Decoder decoder;
  private long line;
  private String topic = "in.jsonl";

  /** The tables exist only while they are planned. Source and tables are YAML in flow style. */
  Decoding(Postgres database, String ddl, String source, String... tables) {
    plan = plan(database, ddl, source, tables);
    decoder = decoder(plan);
  }

  /** The only decoder, for tables that stay as they were planned. */
  public static Decoder decoder(Plan plan) {
    return new Decoder(plan, PLANNED, new Decoder.Subtask(0, 1));
  }

  public static Plan plan(Postgres database, String ddl, String source, String... tables) {
    String yaml =
        "source: {%s}\ntarget:\n%stables: [{%s}]"
            .formatted(source, database.targetYaml(), String.join("}, {", tables));
    JobSpec job = JobFile.parse(yaml, "/job.yaml", Map.of(), Map.of()).job();
    try (Session session = database.session()) {
      return session.rehearse(
          inside -> {
            inside.execute(ddl);
            return Planner.plan(job, inside, List.of());
          });
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  public Decoding from(String newTopic) {
    topic = newTopic;
    return this;
  }

  public Message.Place place(int part, long millis) {
    return new Message.Place(topic, 0, new Origin(topic + ":", ++line), part, millis);
  }

  /** JSON is written with single quotes, and a backtick stands for a real one. */
  public static byte[] json(String text) {
    return text == null ? null : text.replace('\'', '"').replace('`', '\'').getBytes(UTF_8);
  }

  public List<Event> events(Message message) {
    List<Event> events = new ArrayList<>();
    decoder.decode(message, events::add);
    return events;
  }

  public List<Event> events(byte[] value) {
    return events(new Message.Json(place(0, 0), null, value));
  }

  /**
   * The events of these messages, as {@code table: a=1 b=NULL}, {@code ... delete} or {@code
   * reject}.
   */
  public List<String> read(String... messages) {
    return Stream.of(messages)
        .flatMap(text -> events(json(text)).stream())
        .map(this::show)
        .toList();
  }

  List<String> read(Message message) {
    return events(message).stream().map(this::show).toList();
  }

  public List<String> keyed(String key, String value) {
    return read(new Message.Json(place(0, 0), json(key), json(value)));
  }

  List<String> row(List<String> names, String... values) {
    return read(new Message.Fields(place(0, 0), names, values, null, List.of()));
  }

  public Event.Change change(String message) {
    return (Event.Change) only(events(json(message)));
  }

  public Event.Reject reject(String message) {
    return reject(json(message));
  }

  public Event.Reject reject(byte[] message) {
    return (Event.Reject) only(events(message));
  }

  static Event only(List<Event> events) {
    assertThat(events).hasSize(1);
    return events.get(0);
  }

  /** Asserts that each message is strictly later, by {@code order-by}, than the one before. */
  public void assertAscending(String... messages) {
    for (int i = 1; i < messages.length; i++) {
      assertThat(
              Arrays.compareUnsigned(change(messages[i - 1]).order(), change(messages[i]).order()))
          .as("%s before %s", messages[i - 1], messages[i])
          .isNegative();
    }
  }

  public String show(Event event) {
    if (event instanceof Event.Reject reject) {
      return "reject: " + reject.reason();
    }
    Event.Change change = (Event.Change) event;
    Feed table = plan.feeds().get(change.table());
    Cells cells = new Cells(table.target().columns().size()).over(change.cells());
    return IntStream.range(0, table.target().columns().size())
        .filter(place -> !cells.absent(place))
        .mapToObj(
            place ->
                table.target().columns().get(place).name()
                    + "="
                    + Objects.requireNonNullElse(CellText.of(cells, place), "NULL"))
        .collect(
            joining(
                " ", table.target().table().name() + (change.delete() ? " delete: " : ": "), ""));
  }
}
