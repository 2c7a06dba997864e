package dev.plumline.faults;

import static dev.plumline.faults.Changes.assertSame;

import dev.plumline.testing.Oracle;
import dev.plumline.testing.Postgres;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongPredicate;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * An oracle's partial rows, which are merged. For each, a serial number is appended and exported.
 * Some messages between them are broken.
 */
final class Journal implements Changes {
  /** The append table refuses each change whose number is a multiple of this. */
  private static final int REFUSED = 997;

  private final Oracle oracle;
  private final int keys;
  private final String exportPath;
  private final Supplier<Stream<String>> exportedLines;
  private final List<String> broken = new ArrayList<>();
  private long changes;

  Journal(long seed, int keys, String exportPath, Supplier<Stream<String>> exportedLines) {
    oracle = new Oracle(seed);
    this.keys = keys;
    this.exportPath = exportPath;
    this.exportedLines = exportedLines;
  }

  @Override
  public String prepare(Postgres target) {
    target.execute(Oracle.TABLE);
    target.execute("CREATE TABLE journal (n bigint CHECK (n % " + REFUSED + " <> 0), op text)");
    return """
        - {name: t, order-by: log-position, nulls: skip, unknown-fields: ignore}
        - name: journal
          mode: copy
          export: {path: '%s', prefix: '{op}', rows: changes, roll: 1s}
        """
        .formatted(exportPath);
  }

  @Override
  public List<Message> next(int size) {
    List<Message> messages = new ArrayList<>();
    for (Oracle.Made change : oracle.next(size, keys)) {
      String start = "{\"n\":" + changes + ",";
      String entry = start + "\"op\":\"" + (change.delete() ? "delete" : "write") + "\"}";
      messages.add(
          Message.of(
              "public.t", change.id(), change.delete(), change.json(), 1 + change.version()));
      messages.add(Message.of("public.journal", changes, false, entry));
      if (changes++ % 50 == 0) {
        broken.add(start);
        messages.add(new Message("{}", start));
      }
    }
    return messages;
  }

  boolean allExported() {
    return exportedLines.get().count() >= changes;
  }

  @Override
  public void assertLanded(Postgres target) {
    assertSame("merged", target.rows(Oracle.QUERY), List.of(oracle.rows()));
    assertSame("appended", target.rows("SELECT n FROM journal"), numbers(n -> n % REFUSED != 0));
    assertSame(
        "exported",
        exportedLines.get().map(line -> line.replaceFirst("^\\{\"n\":(\\d+),.*", "$1")).toList(),
        numbers(n -> true));
    assertSame(
        "refused",
        target.rows(
            "SELECT record::json ->> 'n' FROM plumline.rejects WHERE table_name = 'public.journal'"),
        numbers(n -> n % REFUSED == 0));
    assertSame(
        "otherwise rejected",
        target.rows(
            """
            SELECT record || CASE WHEN table_name IS NULL THEN '' ELSE reason END FROM plumline.rejects
            WHERE table_name IS DISTINCT FROM 'public.journal'"""),
        broken);
  }

  private List<String> numbers(LongPredicate which) {
    return LongStream.range(0, changes).filter(which).mapToObj(Long::toString).toList();
  }
}
