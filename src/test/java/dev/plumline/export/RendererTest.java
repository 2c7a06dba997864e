package dev.plumline.export;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.plumline.change.Event;
import dev.plumline.config.SetupException;
import dev.plumline.schema.Plan;
import dev.plumline.testing.Postgres;
import dev.plumline.value.Bytes;
import java.io.IOException;
import java.net.URLDecoder;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RendererTest {
  private static final Postgres DATABASE = new Postgres();
  private static final String LONG = "x".repeat(256);

  @TempDir Path directory;

  @BeforeAll
  static void makeTables() {
    DATABASE.execute(
        """
        CREATE TABLE t (id int PRIMARY KEY, v text, at timestamptz, wall timestamp, day date, doc json);
        CREATE TABLE u (id int)""");
  }

  @AfterAll
  static void dropTables() {
    DATABASE.close();
  }

  private Rig rig(String mode, String export) throws IOException {
    return new Rig(
        Rig.plan(
            DATABASE,
            "{name: t, mode: %s, export: {path: '%s', %s}}".formatted(mode, directory, export)),
        directory);
  }

  @ParameterizedTest
  @CsvSource({
    "../x, %2E.%2Fx",
    ".., %2E.",
    "_a_b.c-d, %5Fa_b.c-d",
    "a b\\, a%20b%5C",
    "%null, %25null",
    "Zürich東京𠀀, Zürich東京𠀀",
    "€😀, %E2%82%AC%F0%9F%98%80",
    "'', %empty",
    ", %null"
  })
  void valueIsEncoded(String value, String prefix) throws IOException {
    Rig rig = rig("copy", "prefix: '{v}', columns: id, format: csv");
    rig.append("1", value);
    assertThat(rig.lines).containsExactly(prefix + " 1");
  }

  @Test
  void everyValueIsOneVisibleNameThatDecodesToIt() {
    int[] alphabet = "./\\_%:-a2F é浙\u0301\n😀".codePoints().toArray();
    Random random = new Random(5);
    for (int round = 0; round < 20_000; round++) {
      int[] characters =
          random.ints(1 + random.nextInt(5), 0, alphabet.length).map(i -> alphabet[i]).toArray();
      String value = new String(characters, 0, characters.length);
      byte[] bytes = value.getBytes(UTF_8);
      Bytes name = new Bytes();
      Prefix.encode(bytes, 0, bytes.length, name);
      assertThat(name.toString()).matches("(?![._])([\\p{L}\\p{Nd}._-]|%[0-9A-F]{2})+");
      assertThat(URLDecoder.decode(name.toString(), UTF_8)).isEqualTo(value);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "{at:yyyy/MM/dd}, 2024-03-01 20:30:00.5+00, 2024/03/02",
    "d={at:HH:mm}/, 2024-03-01 20:30:00+00, d=04%3A30",
    "{at:ss.SSS}, 2024-03-01 20:30:07.25+00, 07.250",
    "{at}, 2024-03-01 20:30:00+00, 2024-03-02%2004%3A30%3A00%2B08",
    "{wall:yyyy-MM-dd HH}, 2024-03-01 20:30:00, 2024-03-01%2020",
    "{day:MMM}_{id}, 2024-03-01, Mar_1",
    "{day:uuuu}, 0044-03-15 BC, -0043",
    "{at:yyyy/MM}, -infinity, -infinity",
    "{at:yyyy/MM}, , %null",
    "{day:../yyyy}, 2024-03-01, %2E./2024"
  })
  void timeIsFormattedInTheSourceZone(String template, String time, String prefix)
      throws IOException {
    Rig rig = rig("copy", "prefix: '" + template + "', columns: id, format: csv");
    rig.append("1", null, time, time, template.contains("day") ? time : null);
    assertThat(rig.lines).containsExactly(prefix + " 1");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "prefix: '{nope}' | \"nope\", which is not a column; choose from id, v",
        "prefix: '{v' | brace out of place",
        "prefix: '../{v}' | starts with . or _",
        "prefix: '/{v}' | no name",
        "prefix: 'a\\{v}' | backslash",
        "prefix: '{v:yyyy}' | only a date or a timestamp",
        "prefix: '{day:YYYY-MM-DD}' | write yyyy-MM-dd",
        "prefix: '{day:bb}' | does not fit day",
        "prefix: '{wall:XXX}' | does not fit wall",
        "columns: [id, nope] | export.columns of public.t names \"nope\"",
        "prefix: x, prefix-column: v | two columns called \"v\""
      })
  void wrongSettingIsNamed(String export, String message) {
    assertThatThrownBy(() -> rig("copy", export))
        .isInstanceOf(SetupException.class)
        .hasMessageContaining(message);
  }

  @Test
  void computedColumnIsLeftOutOrRefused() throws IOException {
    Rig rig = rig("copy, columns: [id, v], set: {at: now()}", "prefix: p");
    rig.append("1", "a");
    assertThat(rig.lines).containsExactly("p {\"id\":1,\"v\":\"a\"}");
    assertThatThrownBy(() -> rig("copy, set: {at: now()}", "columns: at"))
        .hasMessageContaining("the database computes");
  }

  @Test
  void twoTablesMayNotShareTheirDirectories() {
    Plan plan =
        Rig.plan(
            DATABASE, "{name: 'public.*', mode: copy, export: {path: '%s'}}".formatted(directory));
    assertThatThrownBy(() -> Exports.check(plan)).hasMessageContaining("would mix their files");
  }

  @Test
  void csvTellsNullFromEmptyAndQuotesTheEndMarker() throws IOException {
    Rig rig = rig("copy", "prefix: p, columns: v, format: csv");
    Stream.of(null, "", "\\.", "a\"b", "a,b", "a\\b").forEach(value -> rig.append("1", value));
    assertThat(rig.lines)
        .containsExactly("p ", "p \"\"", "p \"\\.\"", "p \"a\"\"b\"", "p \"a,b\"", "p a\\b");
  }

  @Test
  void sourceTimeIsShownInTheSourcesZoneAndIsNullWhereUnknown() throws IOException {
    Rig rig = rig("copy", "prefix: '{$source-time:yyyy/MM-dd}', columns: id, format: csv");
    rig.appendAt(Instant.parse("2026-02-28T16:00:00Z").toEpochMilli(), "1");
    rig.appendAt(Instant.parse("2026-02-28T15:59:59.999Z").toEpochMilli(), "2");
    rig.append("3");
    assertThat(rig.lines).containsExactly("2026/03-01 1", "2026/02-28 2", "%null 3");
    assertThatThrownBy(() -> rig("copy", "prefix: '{$op}'"))
        .hasMessageContaining("only columns and $source-time");
  }

  @Test
  void rowThatChangesPrefixIsDeletedUnderTheOldOne() throws IOException {
    Rig rig = rig("merge", "prefix: '{v}', prefix-column: p, columns: [id, v]");
    byte[] now = rig.cells("1", "new");
    rig.renderer.write(
        new Event.Revision(0, true, 10, Rig.ORIGIN, now, now, rig.cells("1", "old"), 0));
    rig.renderer.write(new Event.Revision(0, true, 12, Rig.ORIGIN, rig.cells("1"), now, now, 0));
    assertThat(rig.lines)
        .containsExactly(
            "old {\"p\":\"old\",\"id\":1,\"v\":null,\"_op\":\"delete\",\"_seq\":9}",
            "new {\"p\":\"new\",\"id\":1,\"v\":\"new\",\"_op\":\"upsert\",\"_seq\":10}",
            "new {\"p\":\"new\",\"id\":1,\"v\":null,\"_op\":\"upsert\",\"_seq\":12}");
  }

  @Test
  void deleteGoesWhereTheRowWasLastExported() throws IOException {
    Rig rig = rig("merge", "prefix: '{v}', columns: [id, v], format: csv");
    byte[] key = rig.cells("1");
    byte[] known = rig.cells("1", "known");
    rig.renderer.write(
        new Event.Revision(0, false, 10, Rig.ORIGIN, key, known, rig.cells("1", "old"), 0));
    rig.renderer.write(new Event.Revision(0, false, 12, Rig.ORIGIN, key, known, null, 0));
    assertThat(rig.lines).containsExactly("old 1,,delete,10", "known 1,,delete,12");
  }

  @Test
  void tooLongPrefixIsARejectThatCanBeFedInAgain() throws IOException {
    Rig rig = rig("copy", "prefix: '{v}', columns: id");
    assertThat(rig.append("1", LONG.substring(1))).isNull();
    Event.Reject reject = rig.append("2", LONG);
    assertThat(reject.origin()).isEqualTo("in.jsonl:7");
    assertThat(reject.reason()).contains("255 bytes", "export.prefix");
    assertThat(reject.record()).isEqualTo("{\"id\":2,\"v\":\"" + LONG + "\"}");
    rig.publish();
    assertThat(Rig.lines(Rig.files(directory))).containsExactly(LONG.substring(1) + " {\"id\":1}");
  }

  @Test
  void rowThatMovesToATooLongPrefixStillLeavesTheOldOne() throws IOException {
    Rig rig = rig("merge", "prefix: '{v}', columns: id, format: csv");
    byte[] fits = rig.cells("1", "fits");
    byte[] tooLong = rig.cells("1", LONG);
    assertThat(
            rig.renderer.write(
                new Event.Revision(0, true, 10, Rig.ORIGIN, tooLong, tooLong, fits, 0)))
        .isNotNull();
    assertThat(
            rig.renderer.write(new Event.Revision(0, true, 12, Rig.ORIGIN, fits, fits, tooLong, 0)))
        .isNull();
    assertThat(rig.lines).containsExactly("fits 1,delete,9", "fits 1,upsert,12");
  }
}
