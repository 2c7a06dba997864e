package dev.plumline.value;

import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.schema.Converters;
import dev.plumline.testing.Fuzzer;
import java.io.IOException;
import java.sql.SQLException;
import java.time.ZoneId;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Whatever the text, a converter refuses it or gives what the database takes. */
class ConverterFuzzTest {
  private static final List<String> PATTERNS =
      List.of(
          "dd/MM/yyyy", "d MMM yy h:mm a z", "MM.dd.uuuu HH:mm:ss.SSSXXX", "yyyyDDD", "HHmm VV");
  private static final List<String> PATTERNED =
      List.of(
          "03/02/2001 04:05",
          "3 Feb 01 4:05 PM PST",
          "02.03.2001 04:05:06.789+01:00",
          "2001034",
          "0405 Asia/Tokyo");

  @RegisterExtension static final SampleTypes DB = new SampleTypes();

  private final Fuzzer fuzzer = new Fuzzer();
  private final Map<String, String> faults = new TreeMap<>();
  private final Set<String> stored = new HashSet<>();

  @BeforeAll
  static void makeFunctions() throws SQLException {
    DB.session.execute(
        """
        CREATE FUNCTION refusals(texts text[], type text) RETURNS SETOF text LANGUAGE plpgsql AS $$
        DECLARE value text;
        BEGIN
          FOREACH value IN ARRAY texts LOOP
            BEGIN
              EXECUTE format('SELECT %L::%s', value, type);
            EXCEPTION WHEN OTHERS THEN RETURN NEXT left(value, 200) || ': ' || left(SQLERRM, 200);
            END;
          END LOOP;
        END $$""");
  }

  @ParameterizedTest
  @MethodSource(SampleTypes.ALL)
  void refusesOrGivesWhatTheDatabaseTakes(String declared) throws Exception {
    ColumnType type = DB.table(declared);
    Probe plain = probe(type, "UTC", List.of(), false);
    Probe local = probe(type, "America/Sao_Paulo", PATTERNS, true);
    String template = Samples.templates().get(declared);

    for (int round = 0; round < Fuzzer.rounds(600); round++) {
      String good =
          declared.matches("(date|time).*") && round % 4 == 1
              ? fuzzer.oneOf(PATTERNED)
              : Samples.expand(template, fuzzer.random);
      convert(
          round % 2 == 0 ? plain : local,
          round % 199 == 0 ? fuzzer.stretch(good, 200_000) : fuzzer.spoil(good));
    }

    assertThat(faults).isEmpty();
    assertThat(stored).isNotEmpty();
    if (plain.converter().checked()) {
      assertThat(
              DB.session.list(
                  "SELECT refusals(?, ?) LIMIT 10",
                  row -> row.getString(1),
                  DB.session.jdbc().createArrayOf("text", stored.toArray()),
                  type.declared()))
          .isEmpty();
    }
  }

  private static Probe probe(ColumnType type, String zone, List<String> patterns, boolean comma) {
    return new Probe(
        Converters.of(
            type, new ParseOptions(ZoneId.of(zone), patterns, comma, "UTF8", DB.server.version())));
  }

  private void convert(Probe probe, String text) {
    try {
      String value = fuzzer.random.nextInt(4) == 0 ? probe.json(text) : probe.text(text);
      if (value != null) {
        probe.key(value);
        probe.sortKey(value);
        probe.toJson(value);
        stored.add(value);
      }
    } catch (BadValueException | IOException e) {
      assertThat(e.getMessage()).isNotBlank();
    } catch (RuntimeException | StackOverflowError e) {
      faults.putIfAbsent(Fuzzer.cause(e), Fuzzer.shown(text));
    }
  }
}
