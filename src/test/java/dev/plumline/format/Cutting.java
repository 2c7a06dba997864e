package dev.plumline.format;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.plumline.config.JobSpec;
import dev.plumline.config.TableSpec;
import dev.plumline.db.Server;
import dev.plumline.decode.MessageReaders;
import dev.plumline.jobfile.JobFile;
import dev.plumline.message.Message;
import dev.plumline.message.Message.Fields;
import dev.plumline.message.Message.Json;
import dev.plumline.message.Message.Unreadable;
import dev.plumline.schema.Column;
import dev.plumline.schema.Feed;
import dev.plumline.schema.Plan;
import dev.plumline.schema.RowRules;
import dev.plumline.schema.Table;
import dev.plumline.schema.Target;
import dev.plumline.source.file.FileInput;
import dev.plumline.value.ColumnType;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;

/** Cuts bytes into messages as a job with the table t (id, name, note), keyed by id, would. */
public final class Cutting {
  private static final ColumnType TEXT =
      new ColumnType("text", true, "text", "text", -1, null, List.of());

  private final JobSpec job;

  /** Takes further settings of the source and of the table, in YAML's flow style. */
  public Cutting(String source, String table) {
    job =
        JobFile.parse(
                """
                source: {type: file, path: in, %s}
                target: {url: embedded}
                tables: [{name: t, %s}]
                """
                    .formatted(source, table),
                "job.yaml",
                Map.of(),
                Map.of())
            .job();
  }

  public Cutting(String source) {
    this(source, "");
  }

  public List<Message> messages(InputStream content) throws IOException {
    TableSpec spec = job.tables().get(0);
    List<Column> columns =
        Stream.of("id", "name", "note")
            .map(name -> new Column(name, TEXT, null, Column.Filling.PLAIN))
            .toList();
    Table table =
        new Table(
            "public",
            "t",
            Table.Storage.HEAP,
            columns,
            List.of(),
            List.of(),
            false,
            Table.Distribution.NONE,
            List.of(),
            "");
    List<Integer> key = spec.mode() == TableSpec.Mode.MERGE ? List.of(0) : List.of();
    Plan plan =
        new Plan(
            job,
            new Server("PostgreSQL", 170000, false, "UTF8"),
            "public",
            List.of(
                new Feed(
                    spec,
                    new Target(
                        table, spec.mode(), columns, key, Map.of(), Map.of(), true, RowRules.PLAIN),
                    spec.fields())));
    Charset charset = Charset.forName(((FileInput) job.source().input()).encoding());
    List<Message> messages = new ArrayList<>();
    try (MessageReader reader = new MessageReaders(plan, charset).open(content, "dir/in.txt", 7)) {
      for (Message message = reader.next(); message != null; message = reader.next()) {
        messages.add(message);
      }
    }
    return messages;
  }

  public List<Message> messages(byte[] content) throws IOException {
    return messages(new ByteArrayInputStream(content));
  }

  /** Each message as its line and content; an unreadable one as its line, ! and its first bytes. */
  public List<String> cut(byte[] content) throws IOException {
    return messages(content).stream().map(Cutting::show).toList();
  }

  public List<String> cut(String content) throws IOException {
    return cut(content.getBytes(UTF_8));
  }

  public static String show(Message message) {
    if (message instanceof Json json) {
      return json.place().origin().number() + " " + new String(json.value(), UTF_8);
    }
    if (message instanceof Fields fields) {
      return fields.place().origin().number() + " " + Arrays.toString(fields.values());
    }
    Unreadable bad = (Unreadable) message;
    return bad.place().origin().number()
        + " !"
        + new String(bad.bytes(), 0, Math.min(20, bad.bytes().length), UTF_8);
  }

  /** Gives its bytes a few at a time, so that anything may fall on the edge of a buffer. */
  public static InputStream trickle(byte[] content, Random random) {
    return new ByteArrayInputStream(content) {
      @Override
      public synchronized int read(byte[] target, int offset, int length) {
        return super.read(target, offset, Math.min(length, 1 + random.nextInt(12)));
      }
    };
  }

  /** Text of the characters that cutting could get wrong. */
  public static String awkwardText(Random random) {
    List<String> pieces =
        List.of(
            "a", " ", ",", ";", "|", "~", "\"", "\\", "\n", "\r\n", "\r", "\t", "{", "}", "[", "]",
            "ü", "合", "😀");
    return random
        .ints(random.nextInt(8), 0, pieces.size())
        .mapToObj(pieces::get)
        .collect(joining());
  }
}
