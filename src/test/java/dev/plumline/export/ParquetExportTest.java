package dev.plumline.export;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.change.Cells;
import dev.plumline.change.Event;
import dev.plumline.change.FileShare;
import dev.plumline.decode.Decoder;
import dev.plumline.decode.Decoding;
import dev.plumline.format.parquet.ParquetFiles;
import dev.plumline.schema.Feed;
import dev.plumline.schema.Plan;
import dev.plumline.testing.CellText;
import dev.plumline.testing.DuckDb;
import dev.plumline.testing.Postgres;
import dev.plumline.value.BadValueException;
import dev.plumline.value.Bytes;
import dev.plumline.value.Converter;
import dev.plumline.value.Samples;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ParquetExportTest {
  @RegisterExtension final Postgres database = new Postgres();
  @TempDir Path out;

  @Test
  void everyTypeGoesOutAndBackUnchanged() throws IOException {
    Map<String, String> templates = new LinkedHashMap<>(Samples.templates());
    String decimal = templates.get("numeric");
    Stream.of("numeric(18,4)", "numeric(38,10)", "numeric(50,2)")
        .forEach(type -> templates.put(type, decimal));
    templates.put(
        "json[]", templates.get("jsonb[]").replace("|x>", "|\"\\\"[]\\\"\"|\" 1\"|\"\\\"a\\\"\">"));
    templates.put("bytea[]", "{\"\\\\x<|%%|5c78>\"<|,NULL>}");
    templates.put("uuid[]", "{%%%%%%%%-0000-0000-0000-00000000000%}");
    templates.put("float8[]", "{{{NaN,-0},{#.#e-#,NULL}}}");
    templates.put("pg_catalog.json", "<null| null |\"{}\"| {\"a\":  1} |1.0>");
    List<String> types = List.copyOf(templates.keySet());
    String columns =
        IntStream.range(0, types.size())
            .mapToObj(i -> ", c" + i + " " + types.get(i))
            .collect(joining());
    database.execute("CREATE TYPE mood AS ENUM ('sad', 'ok', 'happy')");
    // Few rows to a file, so that some files keep a type that others cannot.
    Rig rig = rig("id int" + columns, "prefix: '{id}'");
    Random random = new Random(Long.getLong("plumline.test.seed", 1));
    List<List<String>> written = new ArrayList<>();
    for (int n = 0; n < 150 * Integer.getInteger("plumline.fuzz", 1); n++) {
      String[] row = new String[types.size() + 1];
      row[0] = Integer.toString((int) Math.sqrt(4.0 * n));
      for (int i = 0; i < types.size(); i++) {
        row[i + 1] = ifValid(rig.plan, i + 1, Samples.expand(templates.get(types.get(i)), random));
      }
      assertThat(rig.append(row)).isNull();
      written.add(values(rig.plan, rig.cells(row)));
    }
    rig.publish();

    Plan back =
        Decoding.plan(
            database,
            "SELECT 1",
            "path: in, format: parquet, time-zone: Europe/Berlin",
            "name: t, mode: copy");
    Decoder decoder = Decoding.decoder(back);
    List<List<String>> read = new ArrayList<>();
    for (Path file : files()) {
      ParquetFiles.read(
          Files.readAllBytes(file),
          FileShare.WHOLE,
          row ->
              decoder.decode(
                  row,
                  event -> {
                    assertThat(event).isInstanceOf(Event.Change.class);
                    read.add(values(back, ((Event.Change) event).cells()));
                  }));
    }
    read.sort(Comparator.comparing(row -> Integer.valueOf(row.get(0))));
    assertThat(read).hasSameSizeAs(written);
    for (int n = 0; n < read.size(); n++) {
      assertThat(read.get(n)).containsExactlyElementsOf(written.get(n));
    }
  }

  @ParameterizedTest
  @CsvSource({"'', ZSTD", "snappy, SNAPPY", "gzip, GZIP", "none, UNCOMPRESSED"})
  void duckDbReadsRealTypes(String compression, String codec) throws Exception {
    Rig rig =
        rig(
            """
            s smallint, n numeric(9,2), wide numeric(38,10), any_n numeric, m money, f real, day date,
            never date, t time, wall timestamp, at timestamptz, u uuid, raw bytea, doc jsonb,
            tags text[], grid int[], "a.b c" interval""",
            compression.isEmpty() ? "" : "compression: " + compression);
    rig.append(
        "-7",
        "-1.5",
        "-1234567890123456789012345678.0123456789",
        "1.50",
        "12.3",
        "NaN",
        "1969-12-31",
        "infinity",
        "23:59:59.999999",
        "2026-03-29 02:30:00.005",
        "2026-03-01 18:00:00.123456",
        "00112233-4455-6677-8899-aabbccddeeff",
        "\\x00ff",
        "{\"a\": [1]}",
        "{\"a b\",NULL}",
        "{{1,2},{3,NULL}}",
        "1 day");
    rig.publish();

    assertThat(DuckDb.run("SELECT column_type FROM (DESCRIBE FROM %s)".formatted(glob())))
        .containsExactly(
            "SMALLINT",
            "DECIMAL(9,2)",
            "DECIMAL(38,10)",
            "VARCHAR",
            "DECIMAL(19,2)",
            "FLOAT",
            "DATE",
            "DATE",
            "TIME",
            "TIMESTAMP",
            "TIMESTAMP WITH TIME ZONE",
            "UUID",
            "BLOB",
            "JSON",
            "VARCHAR[]",
            "INTEGER[][]",
            "VARCHAR");
    assertThat(DuckDb.run("SELECT COLUMNS(*)::varchar FROM " + glob()))
        .containsExactly(
            "-7|-1.50|-1234567890123456789012345678.0123456789|1.50|12.30|nan|1969-12-31|infinity|"
                + "23:59:59.999999|2026-03-29 02:30:00.005|2026-03-01 10:00:00.123456+00|"
                + "00112233-4455-6677-8899-aabbccddeeff|\\x00\\xFF|{\"a\": [1]}|[a b, NULL]|"
                + "[[1, 2], [3, NULL]]|1 day");
    assertThat(
            DuckDb.run("SELECT DISTINCT compression FROM parquet_metadata(%s)".formatted(glob())))
        .containsExactly(codec);
    assertThat(rig.receipts).singleElement().extracting(file -> file.format()).isEqualTo("parquet");
  }

  @Test
  void valueThatItsTypeCannotHoldMakesTheColumnTextInThatFile() throws Exception {
    Rig rig = rig("n numeric(5,2), mixed int[], kept int[]", "");
    rig.append("1.5", "{1}", "{}");
    rig.append("NaN", "{{2}}", "{3}");
    rig.publish();
    assertThat(DuckDb.run("SELECT n, mixed, typeof(n), typeof(kept) FROM " + glob()))
        .containsExactly("1.50|{1}|VARCHAR|INTEGER[]", "NaN|{{2}}|VARCHAR|INTEGER[]");
  }

  @Test
  void noFileIsLargerThanTheLimitEvenWhereParquetOutgrowsItsRows() throws Exception {
    Rig rig = rig("n bigint", "max-file-size: 4kb, compression: none");
    IntStream.range(0, 3000).forEach(n -> rig.append(Integer.toString(n)));
    rig.publish();
    assertThat(files()).allSatisfy(file -> assertThat(Files.size(file)).isBetween(1000L, 4096L));
    assertThat(DuckDb.run("SELECT count(*), count(DISTINCT n), max(n) FROM " + glob()))
        .containsExactly("3000|3000|2999");
  }

  @Test
  void savedFileIsFinishedAsItWasBegunWhateverTheJobHasBecome() throws Exception {
    Rig before = rig("n numeric(5,2), v text", "compression: snappy");
    before.append("1.5", "x".repeat(600_000));
    before.append("2", "y");
    ByteArrayOutputStream state = new ByteArrayOutputStream();
    before.drafts.unfinished().get(0).save(state);

    database.execute("ALTER TABLE t DROP n");
    Rig after =
        new Rig(
            Rig.plan(database, "{name: t, mode: export, export: {path: '%s'}}".formatted(out)),
            out);
    after.drafts.restore(new ByteArrayInputStream(state.toByteArray()));
    after.publish();
    assertThat(DuckDb.run("SELECT n, length(v) FROM " + glob()))
        .containsExactly("1.50|600000", "2.00|1");
  }

  /** PXF is not here, so a table stands in for the external one, with what PXF would give it. */
  @Test
  void checksViewGivesPxfsValuesTheirTypes() throws IOException {
    Plan plan =
        rig("m money, t time, wall timestamp, at timestamptz, u uuid, doc jsonb, n numeric[]", "")
            .plan;
    String description = Exports.describe(plan, plan.feeds().get(0));
    assertThat(description)
        .contains("part-*.parquet", "pxf:/" + out + "/?PROFILE=file:parquet", "their types: \"u\"");
    database.execute(
        description
            .substring(description.indexOf("CREATE"))
            .replaceFirst("(?s)EXTERNAL (.*?)LOCATION.*?;", "$1;"));
    database.execute(
        "INSERT INTO t_parquet VALUES (1.5, 86399999999, 9223372036854775807, 253402300799999999, '[1]', '{1.50}')");
    assertThat(
            database.rows(
                "SELECT m::numeric, t, wall::text, (at AT TIME ZONE 'UTC')::text, doc, n FROM t_files"))
        .containsExactly("1.50|23:59:59.999999|infinity|9999-12-31 23:59:59.999999|[1]|{1.50}");
  }

  private Rig rig(String columns, String settings) throws IOException {
    database.execute("CREATE TABLE t (" + columns + ")");
    String table = "{name: t, mode: export, export: {path: '%s', format: parquet, %s}}";
    return new Rig(Rig.plan(database, table.formatted(out, settings)), out);
  }

  private String glob() {
    return "'" + out + "/part-*.parquet'";
  }

  private List<Path> files() throws IOException {
    try (Stream<Path> all = Files.walk(out)) {
      return all.filter(path -> path.toString().endsWith(".parquet")).toList();
    }
  }

  private static String ifValid(Plan plan, int place, String text) {
    Feed feed = plan.feeds().get(0);
    Converter converter = plan.converter(feed, feed.target().columns().get(place));
    byte[] bytes = text.getBytes(UTF_8);
    try {
      return converter.fromText(bytes, 0, bytes.length, new Bytes()) ? text : null;
    } catch (BadValueException e) {
      return null;
    }
  }

  /** The stored forms. A float's keeps its spelling, so it is compared by its bits. */
  private static List<String> values(Plan plan, byte[] cells) {
    var columns = plan.feeds().get(0).target().columns();
    Cells row = new Cells(columns.size()).over(cells);
    List<String> values = new ArrayList<>();
    for (int place = 0; place < columns.size(); place++) {
      String text = row.hasValue(place) ? CellText.of(row, place) : null;
      String type = columns.get(place).type().name();
      if (text != null && type.contains("float")) {
        text =
            Pattern.compile("-?\\d[\\d.eE+-]*")
                .matcher(text)
                .replaceAll(
                    number ->
                        type.endsWith("4")
                            ? Float.valueOf(number.group()).toString()
                            : Double.valueOf(number.group()).toString());
      }
      values.add(text);
    }
    return values;
  }
}
