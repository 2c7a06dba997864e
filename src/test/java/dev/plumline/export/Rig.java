package dev.plumline.export;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.change.Cells;
import dev.plumline.change.Event;
import dev.plumline.change.Origin;
import dev.plumline.change.Receipt;
import dev.plumline.db.Session;
import dev.plumline.jobfile.JobFile;
import dev.plumline.schema.Column;
import dev.plumline.schema.Feed;
import dev.plumline.schema.Plan;
import dev.plumline.schema.Planner;
import dev.plumline.testing.Postgres;
import dev.plumline.testing.S3;
import dev.plumline.value.BadValueException;
import dev.plumline.value.Bytes;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;

/** The export of table {@code t} without Flink: rows in, receipts out. */
final class Rig {
  static final Origin ORIGIN = new Origin("in.jsonl:", 7);

  final Plan plan;
  final Renderer renderer;
  final PartFiles drafts;
  final List<Receipt.Exported> receipts = new ArrayList<>();

  /** Each line after its prefix and a space. */
  final List<String> lines = new ArrayList<>();

  private final FileRules rules;
  long now;

  Rig(Plan plan, Path scratch) throws IOException {
    this(plan, scratch, PartFiles.Limits.USUAL);
  }

  Rig(Plan plan, Path scratch, PartFiles.Limits limits) throws IOException {
    this.plan = plan;
    drafts =
        new PartFiles(
            plan, Files.createTempDirectory(scratch, ".spill"), limits, () -> now, receipts::add);
    rules = FileRules.of(ExportLayout.of(plan, plan.feeds().get(0)));
    drafts.learn(rules);
    renderer = new Renderer(plan, ExportLayout.of(plan, plan.feeds().get(0)), this::take);
  }

  /** Plans a job in Shanghai's time zone, from the entries of {@code tables} in flow style. */
  static Plan plan(Postgres database, String tables) {
    String yaml =
        "source: {type: file, format: json, path: in, time-zone: Asia/Shanghai}\ntarget:\n%stables: [%s]"
            .formatted(database.targetYaml(), tables);
    try (Session session = database.session()) {
      return Planner.plan(
          JobFile.parse(yaml, "/job.yaml", Map.of(), Map.of()).job(), session, List.of());
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  private void take(Bytes prefix, Bytes text) {
    lines.add(prefix + " " + text.toString().replaceFirst("\n\\z", ""));
    try {
      drafts.add(
          new Bytes()
              .appendVarint(rules.id())
              .appendSized(prefix.array(), 0, prefix.length())
              .appendSized(text.array(), 0, text.length())
              .toArray());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The first columns of a row, from their text. */
  byte[] cells(String... values) {
    Feed table = plan.feeds().get(0);
    Bytes cells = new Bytes();
    for (int place = 0; place < values.length; place++) {
      if (values[place] == null) {
        Cells.appendNull(cells, place);
        continue;
      }
      Column column = table.target().columns().get(place);
      byte[] text = values[place].getBytes(UTF_8);
      Bytes stored = new Bytes();
      try {
        plan.converter(table, column).fromText(text, 0, text.length, stored);
      } catch (BadValueException e) {
        throw new IllegalArgumentException(values[place], e);
      }
      Cells.append(cells, place, stored.array(), 0, stored.length());
    }
    return cells.toArray();
  }

  Event.Reject append(String... values) {
    return appendAt(0, values);
  }

  Event.Reject appendAt(long millis, String... values) {
    return renderer.write(
        new Event.Change(
            0, 0, false, new byte[0], new byte[0], 0, ORIGIN, 0, cells(values), millis));
  }

  void publish() throws IOException {
    drafts.closeAll();
    assertThat(publishClosed()).isEmpty();
  }

  /** Gives the paths of the files that are missing. */
  List<String> publishClosed() throws IOException {
    return Exports.publish(
        plan, receipts.stream().map(Receipt.Exported::handle).toList(), path -> {});
  }

  /** The text of the visible files in a directory, by their paths below it. */
  static Map<String, String> files(Path root) throws IOException {
    Map<String, String> files = new TreeMap<>();
    try (Stream<Path> all = Files.walk(root)) {
      for (Path file :
          all.filter(path -> path.getFileName().toString().startsWith("part-")).toList()) {
        files.put(
            root.relativize(file).toString(), text(file.toString(), Files.readAllBytes(file)));
      }
    }
    return files;
  }

  static Map<String, String> files(S3 s3) throws IOException {
    Map<String, String> files = new TreeMap<>();
    for (String key : s3.keys()) {
      if (key.contains("/part-")) {
        files.put(key, text(key, s3.get(key)));
      }
    }
    return files;
  }

  /** Each line of some files after its directory and a space. */
  static List<String> lines(Map<String, String> files) {
    return files.entrySet().stream()
        .flatMap(
            file ->
                file.getValue()
                    .lines()
                    .map(line -> file.getKey().replaceFirst("/?part-[^/]*$", " ") + line))
        .toList();
  }

  private static String text(String name, byte[] content) throws IOException {
    InputStream in = new ByteArrayInputStream(content);
    return new String((name.endsWith(".gz") ? new GZIPInputStream(in) : in).readAllBytes(), UTF_8);
  }
}
