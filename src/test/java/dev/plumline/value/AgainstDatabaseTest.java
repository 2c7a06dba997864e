package dev.plumline.value;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.schema.Converters;
import dev.plumline.value.time.Zone;
import java.sql.SQLException;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Holds every converter against the database's own reading of the same texts. */
class AgainstDatabaseTest {
  private static final long SEED = Long.getLong("plumline.test.seed", 1);
  private static final int SAMPLES = 400;
  private static final String ZONE = "Europe/Oslo";

  @RegisterExtension static final SampleTypes DB = new SampleTypes();

  private record Accepted(String text, String stored, String reading) {}

  @BeforeAll
  static void makeFunctions() throws SQLException {
    DB.session.execute(
        """
        SET extra_float_digits = 3;
        CREATE FUNCTION reading(value text, type text) RETURNS text LANGUAGE plpgsql AS $$
        DECLARE result text; whole text;
        BEGIN
          EXECUTE format('SELECT (%L::%s)::text', value, type) INTO result;
          -- A cast cuts and pads what a column would refuse.
          IF type ~ '^(bit|char).*[(]' THEN
            EXECUTE format('SELECT (%L::%s)::text', value,
              CASE WHEN type ~ '^bit' THEN 'varbit' WHEN type ~ ']' THEN 'text[]' ELSE 'text' END) INTO whole;
            IF rtrim(whole) <> rtrim(result) THEN RETURN NULL; END IF;
          END IF;
          RETURN result;
        EXCEPTION WHEN data_exception OR program_limit_exceeded THEN RETURN NULL;
        END $$;
        CREATE FUNCTION encodes(value text, encoding text) RETURNS boolean LANGUAGE plpgsql AS $$
        BEGIN
          RETURN convert_to(value, encoding) IS NOT NULL;
        EXCEPTION WHEN data_exception THEN RETURN false;
        END $$""");
  }

  @ParameterizedTest
  @MethodSource(SampleTypes.ALL)
  void readsAndComparesAsTheDatabaseDoes(String declared) throws Exception {
    ColumnType type = DB.table(declared);
    Probe probe =
        new Probe(
            Converters.of(
                type,
                new ParseOptions(ZoneId.of(ZONE), List.of(), false, "UTF8", DB.server.version())));
    Random random = new Random(SEED);
    String template = Samples.templates().get(declared);
    List<String> texts =
        Stream.generate(() -> Samples.expand(template, random)).limit(SAMPLES).distinct().toList();

    DB.session.execute("SET TimeZone = '" + ZONE + "'");
    List<String> readings = readings(texts, type);
    List<String> faults = new ArrayList<>();
    List<Accepted> accepted = new ArrayList<>();
    for (int i = 0; i < texts.size(); i++) {
      String text = texts.get(i);
      try {
        String stored = probe.text(text);
        accepted.add(new Accepted(text, stored, readings.get(i)));
        if (readings.get(i) == null && DB.server.version() >= 170000) {
          faults.add(text + " is taken as " + stored + ", but the database refuses it");
        }
      } catch (BadValueException e) {
        if (readings.get(i) != null && !isLenienceOfOldVersions(text, declared)) {
          faults.add(text + " " + e.getMessage() + ", but the database reads " + readings.get(i));
        }
      }
    }
    List<String> stored = accepted.stream().map(Accepted::stored).toList();
    List<String> storedReadings = readings(stored, type);
    for (int i = 0; i < accepted.size(); i++) {
      Accepted value = accepted.get(i);
      if (value.reading() != null && !value.reading().equals(storedReadings.get(i))) {
        faults.add(value + " reads as " + storedReadings.get(i));
      }
      String back = probe.json(probe.toJson(value.stored()));
      if (!probe.key(back).equals(probe.key(value.stored()))) {
        faults.add(value + " comes back from JSON as " + back);
      }
    }
    assertThat(faults).isEmpty();
    assertThat(accepted).hasSizeGreaterThan(2);

    assertThat(probe.converter().checked()).isEqualTo(!declared.equals("mood"));
    copyUnderOtherSettings(stored, type);
    if (!declared.equals("json")) {
      compareOrder(probe, stored, declared);
    }
  }

  /** Before 17, PostgreSQL took ragged arrays. */
  private static boolean isLenienceOfOldVersions(String text, String declared) {
    return DB.server.version() < 170000 && declared.endsWith("[]") && text.matches("\\{\\d,\\{.*");
  }

  /** The text of each value once a column of the type holds it, or null if it is refused. */
  private static List<String> readings(List<String> texts, ColumnType type) throws SQLException {
    return DB.session.list(
        "SELECT reading(v, ?) FROM unnest(?::text[]) WITH ORDINALITY u (v, n) ORDER BY n",
        row -> row.getString(1),
        type.declared(),
        DB.session.jdbc().createArrayOf("text", texts.toArray()));
  }

  /** Stored forms go through COPY into the bare type, and mean the same in any DB.session. */
  private static void copyUnderOtherSettings(List<String> stored, ColumnType type)
      throws SQLException {
    byte[] csv =
        IntStream.range(0, stored.size())
            .mapToObj(i -> i + ",\"" + stored.get(i).replace("\"", "\"\"") + "\"\n")
            .collect(joining())
            .getBytes(UTF_8);
    DB.session.copy("COPY t FROM STDIN CSV", csv, csv.length);
    DB.session.execute("CREATE TABLE staged (id int, v " + type.sql() + ")");
    DB.session.execute(
        "SET TimeZone = 'Asia/Kathmandu'; SET DateStyle = 'ISO, DMY'; SET IntervalStyle = sql_standard");
    DB.session.copy("COPY staged FROM STDIN CSV", csv, csv.length);
    DB.session.execute("RESET IntervalStyle; SET DateStyle = 'ISO, MDY'");
    assertThat(
            DB.session.list(
                "SELECT t.v::text FROM t JOIN staged s USING (id) WHERE t.v::text <> s.v::%s::text"
                    .formatted(type.declared()),
                row -> row.getString(1)))
        .isEmpty();
  }

  private static void compareOrder(Probe probe, List<String> stored, String declared)
      throws SQLException {
    String collation = declared.matches("(text|varchar|char).*") ? " COLLATE \"C\"" : "";
    List<int[]> ranked =
        DB.session.list(
            "SELECT id, rank() OVER (ORDER BY v" + collation + ") FROM t ORDER BY 2",
            row -> new int[] {row.getInt(1), row.getInt(2)});
    Set<String> keys = new HashSet<>();
    for (int i = 1; i < ranked.size(); i++) {
      String low = stored.get(ranked.get(i - 1)[0]);
      String high = stored.get(ranked.get(i)[0]);
      keys.addAll(List.of(probe.key(low), probe.key(high)));
      if (ranked.get(i - 1)[1] == ranked.get(i)[1]) {
        assertThat(probe.key(high)).as("%s = %s", low, high).isEqualTo(probe.key(low));
        assertThat(probe.sortKey(high)).as("%s = %s", low, high).isEqualTo(probe.sortKey(low));
      } else {
        assertThat(probe.sortKey(high))
            .as("%s < %s", low, high)
            .isGreaterThan(probe.sortKey(low))
            .doesNotStartWith(probe.sortKey(low));
      }
    }
    assertThat(keys).hasSize((int) ranked.stream().mapToInt(row -> row[1]).distinct().count());
  }

  @Test
  void zoneAbbreviationsHaveTheDatabasesOffsets() throws SQLException {
    Map<String, Integer> offsets = new HashMap<>();
    DB.session.list(
        "SELECT lower(abbrev), extract(epoch FROM utc_offset)::int FROM pg_timezone_abbrevs",
        row -> offsets.put(row.getString(1), row.getInt(2)));
    offsets.keySet().removeIf(name -> Zone.named(name) == null);
    assertThat(offsets)
        .hasSizeGreaterThan(70)
        .allSatisfy(
            (name, offset) ->
                assertThat(Zone.named(name).offsetOfInstant(1_700_000_000))
                    .as(name)
                    .isEqualTo(offset));
  }

  /** A character that passes here and not there would fail a whole COPY. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "LATIN1",
        "LATIN2",
        "LATIN3",
        "LATIN4",
        "LATIN5",
        "LATIN7",
        "LATIN9",
        "LATIN10",
        "ISO_8859_5",
        "ISO_8859_6",
        "ISO_8859_7",
        "ISO_8859_8",
        "KOI8R",
        "KOI8U",
        "WIN866",
        "WIN874",
        "WIN1250",
        "WIN1251",
        "WIN1252",
        "WIN1253",
        "WIN1254",
        "WIN1255",
        "WIN1256",
        "WIN1257",
        "WIN1258",
        "EUC_CN",
        "EUC_JP",
        "EUC_KR"
      })
  void takesOnlyCharactersThatTheEncodingHas(String encoding) throws SQLException {
    Probe probe =
        Probe.of("text", -1, new ParseOptions(ZoneOffset.UTC, List.of(), false, encoding, 90400));
    List<String> taken = new ArrayList<>();
    // No single-byte encoding has a character past the box drawings.
    char end = encoding.startsWith("EUC") ? '\uFFFE' : '\u2600';
    for (char c = 0x80; c < end; c++) {
      try {
        if (!Character.isSurrogate(c)) {
          taken.add(probe.text(String.valueOf(c)));
        }
      } catch (BadValueException e) {
        assertThat(e.getMessage().endsWith(encoding)).isTrue();
      }
    }
    assertThat(taken).hasSizeGreaterThan(50);
    assertThat(
            DB.session.list(
                "SELECT to_hex(ascii(c)) FROM unnest(?::text[]) c WHERE NOT encodes(c, ?)",
                row -> row.getString(1),
                DB.session.jdbc().createArrayOf("text", taken.toArray()),
                encoding))
        .isEmpty();
  }
}
