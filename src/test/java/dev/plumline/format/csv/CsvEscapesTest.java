package dev.plumline.format.csv;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.plumline.db.Session;
import dev.plumline.db.Sql;
import dev.plumline.format.Cutting;
import dev.plumline.message.Message;
import dev.plumline.message.Message.Fields;
import dev.plumline.message.Message.Unreadable;
import dev.plumline.testing.MariaDb;
import dev.plumline.testing.Postgres;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.postgresql.PGConnection;

/** {@code csv.quote} and {@code csv.escape}, held against the files that real databases write. */
class CsvEscapesTest {
  private static final List<List<String>> ROWS = awkwardRows();

  private final Cutting escaped = cutting("header: false, escape: '\\'");

  private static Cutting cutting(String settings) {
    return new Cutting("format: csv, csv: {" + settings + "}");
  }

  private static List<List<String>> awkwardRows() {
    Random random = new Random(5);
    List<String> texts =
        new ArrayList<>(
            Arrays.asList(
                "a\nb",
                "",
                null,
                "\\N",
                "N",
                "NULL",
                "\\.",
                "\"",
                "\"whole\"",
                "\"a\" b",
                "'",
                " ",
                "\\",
                "c:\\temp\\",
                "\\101",
                "\\x41",
                "a\r",
                "\r\n",
                "\uFFFD",
                "^N"));
    IntStream.range(1, 128).forEach(code -> texts.add(Character.toString(code)));
    Stream.generate(() -> Cutting.awkwardText(random)).limit(200).forEach(texts::add);
    List<List<String>> rows = new ArrayList<>();
    texts.forEach(text -> rows.add(Arrays.asList("" + rows.size(), text, text)));
    return rows;
  }

  private static String insert(UnaryOperator<String> literal) {
    return ROWS.stream()
        .map(row -> row.stream().map(text -> text == null ? "NULL" : literal.apply(text)))
        .map(row -> row.collect(joining(", ", "(", ")")))
        .collect(joining(", ", "INSERT INTO t VALUES ", ""));
  }

  private static void assertGivesTheRows(String settings, byte[] file) throws IOException {
    assertThat(cutting(settings).messages(Cutting.trickle(file, new Random(1))))
        .as(settings)
        .<Object>map(row -> row instanceof Fields got ? Arrays.asList(got.values()) : row)
        .containsExactlyElementsOf(ROWS);
  }

  @Test
  void filesOfIntoOutfileLoadAsTheyAre(@TempDir Path folder) throws Exception {
    String backslash = "escape: '\\'";
    Map<String, String> settings =
        Map.of(
            "", backslash,
            "LINES TERMINATED BY '\\r\\n'", backslash,
            "FIELDS ENCLOSED BY '\"'", backslash + ", quote: '\"'",
            "FIELDS TERMINATED BY ','", backslash + ", quote: ''",
            "FIELDS TERMINATED BY ',' ENCLOSED BY '\"'", backslash,
            "FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '\"' LINES TERMINATED BY '\\r\\n'",
                backslash,
            "FIELDS TERMINATED BY '||' ENCLOSED BY '''' ESCAPED BY '^'",
                "delimiter: '||', quote: \"'\", escape: '^'");
    try (MariaDb maria = new MariaDb(folder)) {
      maria.execute("CREATE TABLE t (id int PRIMARY KEY, name text, note text)");
      maria.execute(
          insert(text -> "_utf8mb4 x'" + HexFormat.of().formatHex(text.getBytes(UTF_8)) + "'"));
      for (Map.Entry<String, String> each : settings.entrySet()) {
        Path file = folder.resolve("out.txt");
        maria.execute("SELECT * FROM t ORDER BY id INTO OUTFILE '" + file + "' " + each.getKey());
        assertGivesTheRows("header: false, " + each.getValue(), Files.readAllBytes(file));
        Files.delete(file);
      }
    }
  }

  @Test
  void filesOfCopyLoadAsTheyAre() throws Exception {
    Map<String, String> settings =
        Map.of(
            "", "header: false, escape: '\\'",
            "DELIMITER '|' NULL 'nil'",
                "header: false, escape: '\\', delimiter: '|', quote: '', null-text: nil",
            "CSV HEADER ESCAPE '\\' FORCE QUOTE name, note", "escape: '\\', null-text: ''",
            "CSV HEADER QUOTE ''''", "quote: \"'\", escape: \"'\"");
    try (Postgres database = new Postgres();
        Session session = database.session()) {
      database.execute("CREATE TABLE t (id int, name text, note text);" + insert(Sql::literal));
      for (Map.Entry<String, String> each : settings.entrySet()) {
        ByteArrayOutputStream file = new ByteArrayOutputStream();
        session
            .jdbc()
            .unwrap(PGConnection.class)
            .getCopyAPI()
            .copyOut("COPY (SELECT * FROM t ORDER BY id) TO STDOUT " + each.getKey(), file);
        assertGivesTheRows(each.getValue(), file.toByteArray());
      }
    }
  }

  @Test
  void escapesThatOnlyPeopleWriteAreReadAsTheDatabasesDo() throws IOException {
    assertThat(escaped.cut("1\t\\101\\x42\\303\\274\\011\t\\q\\xg\\Z\\01\n\\.\n"))
        .containsExactly("1 [1, ABü\t, qxg\032\0" + "1]");
    assertThat(escaped.cut("1,\"a\"\"b\\\"\",\"\\N\"")).containsExactly("1 [1, a\"b\", null]");
  }

  @Test
  void rowIsNumberedByTheLineOnWhichItStarts() throws IOException {
    for (String end : List.of("\n", "\r\n", "\r")) {
      assertThat(
              cutting("escape: '\\'").cut("Title$id, name$1, \"a$b\"$$2, \\N$".replace("$", end)))
          .containsExactly("3 [1, a" + end + "b]", "6 [2, null]");
    }
  }

  @Test
  void rowsMayEndOtherwiseThanTheLinesAboveThem() throws IOException {
    for (String settings : List.of("", ", header: false, skip-rows: 1")) {
      for (String file : List.of("id,name\n1,x\r\n2,\\N\r\n", "id,name\r\n1,x\n2,\\N\n")) {
        assertThat(cutting("escape: '\\'" + settings).cut(file))
            .containsExactly("2 [1, x]", "3 [2, null]");
      }
    }
    assertThat(cutting("escape: '\\'").cut("id,name\n1,a\nb\r\n2,c\r\n"))
        .containsExactly("2 [1, a\nb]", "4 [2, c]");
  }

  @Test
  void laterValuesThatEndInCrDoNotJoinRowsOfOneField() throws IOException {
    assertThat(escaped.cut("a\nb\nc\r\nd\r\n"))
        .containsExactly("1 [a]", "2 [b]", "3 [c\r]", "4 [d\r]");
  }

  @Test
  void rowsThatEndInCrAreFoundInALargeFileAndBesideALineFeed() throws IOException {
    assertThat(escaped.cut("1,a\r2,b\r3,c\nd\r"))
        .containsExactly("1 [1, a]", "2 [2, b]", "3 [3, c\nd]");
    assertThat(escaped.messages(("1," + "x".repeat(1 << 20) + "\r").repeat(17).getBytes(UTF_8)))
        .hasSize(17)
        .hasOnlyElementsOfType(Fields.class);
  }

  @Test
  void rowOfEmptyTextsIsARow() throws IOException {
    assertThat(escaped.cut("\t\t\n\n \t\t\n")).containsExactly("1 [, , ]", "3 [ , , ]");
    assertThat(cutting("escape: '\\'").cut("id\n\n\\.\n")).containsExactly("2 []");
  }

  @Test
  void badRowCostsOnlyItself() throws IOException {
    String large = "x\\\n".repeat(Message.MAX_BYTES / 3 + 1);
    List<Message> rows =
        escaped.messages(
            String.join(
                    "\n",
                    "1,\"a\\\nb\"c,d",
                    "2," + large + ",b",
                    "3,Müller,c",
                    ",".repeat(20_000),
                    "5,e,f",
                    "6,\"open",
                    "7,g,\\")
                .getBytes(ISO_8859_1));

    assertThat(rows)
        .map(row -> row instanceof Unreadable bad ? bad.reason() : ((Fields) row).values()[0])
        .zipSatisfy(
            List.of("closing quote", "16 MiB", "encoding", "many", "5", "not closed", "cut short"),
            (got, words) -> assertThat(got).contains(words));
    assertThat(((Unreadable) rows.get(0)).bytes()).asString().isEqualTo("1,\"a\\\nb\"c,d");
  }

  @Test
  void quoteMayBeAnotherCharacterOrNone() throws IOException {
    assertThat(cutting("quote: '|'").cut("id;name\n1;|a;\"b\"|||"))
        .containsExactly("2 [1, a;\"b\"|]");
    assertThat(cutting("quote: ''").cut("id,name\n\"1,😀\"\\")).containsExactly("2 [\"1, 😀\"\\]");
  }

  @Test
  void marksThatCannotWorkAreRefused() {
    assertThatThrownBy(() -> cutting("escape: '\\\\'")).hasMessageContainingAll("escape", "one");
    assertThatThrownBy(() -> cutting("quote: q")).hasMessageContaining("source.csv.quote");
    assertThatThrownBy(() -> cutting("delimiter: ';', quote: ';'"))
        .hasMessageContaining("part of source.csv.delimiter");
    assertThatThrownBy(() -> cutting("quote: ','").cut("id")).hasMessageContaining("delimiter");
    assertThatThrownBy(() -> new Cutting("csv: {escape: '\\'}"))
        .hasMessageContaining("source.format: csv");
  }
}
