package dev.plumline.value;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.plumline.schema.Converters;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The rules that are Plumline's own, where the database cannot be the judge. */
class ConvertersTest {
  private static ParseOptions spelling(String zone, String... dateFormats) {
    return new ParseOptions(ZoneId.of(zone), List.of(dateFormats), false, "UTF8", 90400);
  }

  private static ColumnType type(
      String name, boolean builtIn, ColumnType element, String... labels) {
    return new ColumnType(name, builtIn, name, name, -1, element, List.of(labels));
  }

  private static Probe probe(ColumnType type) {
    return new Probe(Converters.of(type, Probe.PLAIN));
  }

  private static Probe arrayOf(String name) {
    return probe(type("_" + name, true, type(name, true, null)));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      int4        | 5.0                              | 5
      int4        | 1e3                              | 1000
      int4        | "007"                            | 7
      int4        | "0x1F"                           | 31
      int8        | "1_000"                          | 1000
      int8        | -9223372036854775808             | -9223372036854775808
      numeric     | 1.50e1                           | 15.0
      money       | "-$1,234.565"                    | -1234.57
      money       | "1,234"                          | 1234.00
      text        | {"a": [1]}                       | {"a": [1]}
      bit         | true                             | 1
      timestamptz | 1719835200                       | 2024-07-01 12:00:00+00
      timestamptz | 1719835200.25                    | 2024-07-01 12:00:00.25+00
      timestamptz | 1719835200001                    | 2024-07-01 12:00:00.001+00
      timestamptz | 1719835200000001                 | 2024-07-01 12:00:00.000001+00
      timestamptz | "2024-07-01 12:00"               | 2024-07-01 10:00:00+00
      timestamp   | 1719835200000                    | 2024-07-01 14:00:00
      timestamp   | "2024-07-01T12:00:00Z"           | 2024-07-01 14:00:00
      timestamp   | "Mon, 1 Jul 2024 12:00:00 +0000" | 2024-07-01 14:00:00
      timestamp   | "0000-00-00 00:00:00"            |
      date        | "0000-00-00"                     |
      date        | 1719874800                       | 2024-07-02
      date        | "25/12/2001"                     | 2001-12-25
      jsonb       | "[1, 2]"                         | [1, 2]
      jsonb       | "12"                             | "12"
      jsonb       | "{oops"                          | "{oops"
      macaddr8    | "08:00:2B:01:02:03"              | 08:00:2b:ff:fe:01:02:03
      """)
  void storesJsonValue(String type, String json, String stored) throws Exception {
    assertThat(Probe.of(type, -1, spelling("Europe/Oslo")).json(json)).isEqualTo(stored);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      int4        | 5.5                   | whole number
      int8        | 9223372036854775808   | out of range
      int8        | 1e999999999999        | out of range
      int4        | {"a": 1}              | JSON Pointer
      numeric     | 1e999999999999        | more digits
      numeric     | 1e-20000              | more digits
      numeric     | "Infinity"            | PostgreSQL 14
      numeric     | "1,5"                 | source.csv.decimal-comma
      numeric     | "1,234.5"             | thousands
      money       | "1,23"                | source.csv.decimal-comma
      money       | 92233720368547758.08  | out of range
      text        | "a\\u0000b"           | NUL
      date        | "03/02/2001"          | two ways; set source.date-format
      date        | "01-FEB-03"           | two ways; set source.date-format
      date        | "today"               | when it is read
      timestamp   | "now"                 | when it is read
      date        | 20240229              | 1980 to 2200
      timestamptz | 1719835200000000000   | 1980 to 2200
      time        | "-01:00:00"           | date or time
      timetz      | "12:00:00"            | source.time-zone
      interval    | "9999999999 days"     | out of range
      """)
  void rejectsJsonValue(String type, String json, String reason) {
    assertThatThrownBy(() -> Probe.of(type, -1, spelling("Europe/Oslo")).json(json))
        .isInstanceOf(BadValueException.class)
        .hasMessageContaining(reason);
  }

  @Test
  void enumHasAnEmptyValueOnlyAsALabel() {
    assertThat(type("mark", false, null, "", "x").hasEmptyValue()).isTrue();
    assertThat(type("mark", false, null, "x").hasEmptyValue()).isFalse();
  }

  @Test
  void longNumberAfterALineBreakIsNoDate() {
    assertThatThrownBy(() -> Probe.of("date").text("2024-01-05\n13800138000"))
        .isInstanceOf(BadValueException.class);
  }

  @Test
  void infiniteNumericNeedsAVersionThatHasIt() throws Exception {
    ParseOptions recent = new ParseOptions(ZoneOffset.UTC, List.of(), false, "UTF8", 140000);
    assertThat(Probe.of("numeric", -1, recent).text("-inf")).isEqualTo("-Infinity");
  }

  @Test
  void decimalCommaNeverGuessesThousands() throws Exception {
    ParseOptions comma = new ParseOptions(ZoneOffset.UTC, List.of(), true, "UTF8", 90400);
    Probe numeric = Probe.of("numeric", -1, comma);
    assertThat(numeric.text("-1234,50")).isEqualTo("-1234.50");
    assertThat(numeric.text("1.5")).isEqualTo("1.5");
    assertThat(Probe.of("float8", -1, comma).text("1,5")).isEqualTo("1.5");
    assertThat(Probe.of("money", -1, comma).text("$1,5")).isEqualTo("1.50");
    for (String text : List.of("1.234", "1.234,50", "1 234,50")) {
      assertThatThrownBy(() -> numeric.text(text)).hasMessageContaining("thousands");
    }
  }

  @Test
  void dateFormatsAreTriedAfterYearFirstSpellings() throws Exception {
    Probe probe =
        Probe.of("timestamptz", -1, spelling("UTC", "dd/MM/yyyy", "ddMMyyyy hh:mm a XXX"));
    assertThat(probe.text("2001/02/03")).isEqualTo("2001-02-03 00:00:00+00");
    assertThat(probe.text("3/2/2001")).isEqualTo("2001-02-03 00:00:00+00");
    assertThat(probe.text("03/02/2001 04:05")).isEqualTo("2001-02-03 04:05:00+00");
    assertThat(probe.text("03022001 04:05 PM +01:00")).isEqualTo("2001-02-03 15:05:00+00");
    for (String text : List.of("31/02/2001", "12/25/2001", "03/02/01")) {
      assertThatThrownBy(() -> probe.text(text)).hasMessageContaining("source.date-format");
    }
  }

  @ParameterizedTest
  @CsvSource(
      quoteCharacter = '`',
      value = {
        "dd/MM/yy, 03/02/85, 1985-02-03",
        "dd/MM/yy, 03/02/70, 1970-02-03",
        "dd/MM/uu, 03/02/69, 2069-02-03",
        "dd/MM/yy, 03/02/2085, 2085-02-03",
        "yyMMdd, 850203, 1985-02-03",
        "ddMMyy[ HH:mm], 030285, 1985-02-03",
        "d.M.['yy 'yy], 3.2.yy 85, 1985-02-03"
      })
  void twoDigitYearBelow70IsInThisCentury(String pattern, String text, String date)
      throws Exception {
    assertThat(Probe.of("date", -1, spelling("UTC", pattern)).text(text)).isEqualTo(date);
  }

  @Test
  void jsonNestsAtMost200Deep() throws Exception {
    String deep = "[".repeat(200) + "]".repeat(200);
    assertThat(Probe.of("json").text(deep)).isEqualTo(deep);
    assertThatThrownBy(() -> Probe.of("json").text("[" + deep + "]")).hasMessageContaining("200");
  }

  @Test
  void arrayColumnsTakeJsonArrays() throws Exception {
    assertThat(arrayOf("int4").text("[[1, null], [\"3\", 4.0]]")).isEqualTo("{{1,NULL},{3,4}}");
    assertThat(arrayOf("text").json("[\"NULL\", \"a b\", {\"k\":1}]"))
        .isEqualTo("{\"NULL\",\"a b\",\"{\\\"k\\\":1}\"}");
    assertThat(arrayOf("jsonb").json("[[1], 2]")).isEqualTo("{[1],2}");
    assertThatThrownBy(() -> arrayOf("int4").json("[[1], 2]")).hasMessageContaining("sizes");
    assertThatThrownBy(() -> arrayOf("int4").json("[1.5]")).hasMessageContaining("element");
    assertThatThrownBy(() -> arrayOf("text").json("[\"\\ud83d\"]"))
        .hasMessageContaining("surrogate");
  }

  @Test
  void widenedColumnsKeepTheirForms() throws Exception {
    for (List<String> types :
        List.of(
            List.of("int2", "int4", "int8", "numeric"),
            List.of("bpchar", "varchar", "text"),
            List.of("float4", "float8"))) {
      Set<String> forms = new HashSet<>();
      for (String type : types) {
        Probe probe = Probe.of(type);
        String stored = probe.text("-120");
        forms.add(
            probe.converter().family() + " " + probe.key(stored) + " " + probe.sortKey(stored));
      }
      assertThat(forms).hasSize(1);
    }
  }

  @Test
  void theDatabaseJudgesLabelsAndUnknownTypes() throws Exception {
    Probe mood = probe(type("mood", false, null, "sad", "ok"));
    assertThat(mood.sortKey(mood.text("added"))).isGreaterThan(mood.sortKey("ok"));
    Probe lookalike = probe(type("int4", false, null));
    assertThat(lookalike.text("anything")).isEqualTo("anything");
    assertThat(lookalike.converter().checked()).isFalse();
  }

  @Test
  void citextKeysIgnoreCase() throws Exception {
    Probe citext = probe(type("citext", false, null));
    assertThat(citext.text("Éva")).isEqualTo("Éva");
    assertThat(citext.key("Éva")).isEqualTo(citext.key("éVA")).isNotEqualTo(citext.key("eva"));
  }

  @Test
  void untypedFieldsSortAsNumbersThenAsText() throws Exception {
    List<String> keys = new ArrayList<>();
    for (String text :
        List.of(
            "-1e90", "-10", "-9.5", "0", "1e-90", "9", "10", "10.01", "1e90", "", "10a", "9a")) {
      Bytes out = new Bytes();
      Converters.untypedSortKey(text.getBytes(UTF_8), 0, text.length(), false, out);
      keys.add(HexFormat.of().formatHex(out.toArray()));
    }
    assertThat(keys).isSorted().doesNotHaveDuplicates();
  }

  /** Savepoints hold these bytes. */
  @ParameterizedTest
  @CsvSource({
    "int8, 1234567, b71945718c",
    "numeric, -0.5, 4f9b",
    "text, ab, 616200",
    "float8, 1, bff0000000000000",
    "date, 1970-01-02, 80000001",
    "timestamptz, 2000-01-01 00:00:00.000001+00, 8000000000000001"
  })
  void sortFormsNeverChange(String type, String stored, String hex) {
    assertThat(Probe.of(type).sortKey(stored)).isEqualTo(hex);
  }

  /** Whatever the text, the outcome is a reject or a stored form that reads as itself. */
  @Test
  void damagedTextNeverBreaksAConverter() throws Exception {
    Random random = new Random(1);
    List<String> templates = List.copyOf(Samples.templates().values());
    List<Probe> probes = new ArrayList<>(List.of(arrayOf("text"), arrayOf("int4")));
    for (String name :
        "int4 numeric money float4 bool date time timetz timestamp timestamptz interval varbit bytea uuid jsonb inet cidr macaddr"
            .split(" ", -1)) {
      probes.add(Probe.of(name, -1, spelling("America/New_York", "dd.MM.yyyy")));
    }
    for (int i = 0; i < 10_000; i++) {
      StringBuilder text =
          new StringBuilder(
              Samples.expand(templates.get(random.nextInt(templates.size())), random));
      int at = random.nextInt(text.length() + 1);
      String noise = Samples.expand("<|#|-|+|:|.|,| |e|\\|\"|{|}|[|/|é|###########>", random);
      text.replace(at, at + random.nextInt(3), noise);
      for (Probe probe : probes) {
        String stored;
        try {
          stored = probe.text(text.toString());
        } catch (BadValueException e) {
          continue;
        }
        assertThat(probe.sortKey(probe.text(stored)))
            .as("%s", text)
            .isEqualTo(probe.sortKey(stored));
      }
    }
  }
}
