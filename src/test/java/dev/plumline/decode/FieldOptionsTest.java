package dev.plumline.decode;

import static dev.plumline.decode.Decoding.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.plumline.change.Event;
import dev.plumline.change.JobFailure;
import dev.plumline.config.SetupException;
import dev.plumline.message.Message;
import dev.plumline.schema.Plan;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class FieldOptionsTest extends DecodingTest {
  @Test
  void fieldsTakeNamesAndPointers() {
    Decoding t = files("json", T, "name: t, fields: {id: Code, a: /x~1y/~0z, n: /list/1/n}");
    assertThat(
            t.read(
                "{'code':1,'x/y':{'~z':'deep'},'list':[0,{'n':5}],'a':'shadowed'}",
                "{'code':2,'x/y':3,'list':[0]}"))
        .containsExactly("t: id=1 a=deep n=5", "t: id=2");
    assertThat(t.decoder.takeTally(true).tables().get("public.t").droppedFields()).isZero();
  }

  @Test
  void sourceTimeGivesTheDayAndTimeInTheSourcesZone() {
    assertThat(
            files(
                    "maxwell-json, time-zone: Asia/Shanghai",
                    "CREATE TABLE t (id int PRIMARY KEY, d date, c time, w timestamp)",
                    "name: t, fields: {d: $source-time, c: $source-time, w: $source-time}")
                .read("{'type':'insert','ts':1709226000,'data':{'id':1}}"))
        .containsExactly("t: id=1 d=2024-03-01 c=01:00:00 w=2024-03-01 01:00:00");
  }

  @Test
  void fieldsTakeFactsAboutTheRecord() {
    Decoding t =
        kafka(
            "debezium-json",
            "CREATE TABLE t (id int, db text, tab text, topic text, op text, at text, ms bigint, origin text)",
            "name: t, mode: copy, fields: {db: $database, tab: $table, topic: $topic, op: $op, at: $source-time, ms: $source-time, origin: $origin}");
    assertThat(
            t.read("{'op':'u','after':{'id':1},'source':{'db':'shop','table':'x','ts_ms':1500}}"))
        .containsExactly(
            "t: id=1 db=shop tab=x topic=t op=update at=1970-01-01T00:00:01.500Z ms=1500 origin=t:1");
    assertThat(t.decoder.takeTally(true).oldestMillis()).isEqualTo(1500);
  }

  @Test
  void tableInTheKeyKeepsShardsApart() {
    Decoding t = files("maxwell-json", T, "name: t, key: [a, id], fields: {a: $table}");
    String row = "{'type':'delete','table':'%s','data':{'id':1}}";
    assertThat(t.change(row.replace("%s", "s1")).key())
        .isNotEqualTo(t.change(row.replace("%s", "s2")).key());
    assertThat(t.read(row.replace("%s", "s1"))).containsExactly("t delete: id=1 a=s1");
  }

  @Test
  void unknownFieldIsCountedAndWarnedOfOnce() {
    Decoding t = files("json", T, "name: t");
    assertThat(t.read("{'id':1,'x':1}", "{'id':2,'x':2}")).containsExactly("t: id=1", "t: id=2");
    Event.TableTally tally = t.decoder.takeTally(true).tables().get("public.t");
    assertThat(tally.droppedFields()).isEqualTo(2);
    assertThat(tally.warnings())
        .singleElement()
        .asString()
        .contains("\"x\"", "public.t", "unknown-fields");
    t.read("{'id':3,'x':3}");
    assertThat(t.decoder.takeTally(true).tables().get("public.t"))
        .isEqualTo(new Event.TableTally(1, 1, List.of()));
  }

  @Test
  void endlessNewFieldsGiveBoundedWarnings() {
    Decoding t = files("json", T, "name: t");
    IntStream.range(0, 5000).forEach(i -> t.change("{'id':1,'f" + i + "':1}"));
    Event.TableTally tally = t.decoder.takeTally(true).tables().get("public.t");
    assertThat(tally.droppedFields()).isEqualTo(5000);
    assertThat(tally.warnings()).hasSize(101).last().asString().contains("not named");
  }

  @Test
  void unknownFieldsMayBeIgnoredRejectedOrFatal() {
    String record = "{'id':1,'x':1}";
    Decoding ignoring = files("json", T, "name: t, unknown-fields: ignore");
    assertThat(ignoring.read(record)).containsExactly("t: id=1");
    assertThat(ignoring.decoder.takeTally(true).tables().get("public.t"))
        .isEqualTo(new Event.TableTally(1, 0, List.of()));
    assertThat(files("json", T, "name: t, unknown-fields: reject").reject(record).reason())
        .contains("\"x\" has no column");
    assertThatThrownBy(() -> files("json", T, "name: t, unknown-fields: fail").read(record))
        .isInstanceOf(JobFailure.class)
        .hasMessageContainingAll("in.jsonl:1", "\"x\"");
  }

  @Test
  void fieldsThatAnOptionAccountsForAreNotUnknown() {
    Decoding t =
        files(
            "json",
            T,
            "name: t, unknown-fields: fail, columns: [id, a], set: {a: now()}, order-by: v, delete-when: {op: D}");
    assertThat(t.read("{'id':1,'a':'set','n':'left out','V':1,'op':'U'}"))
        .containsExactly("t: id=1");
  }

  @Test
  void generatedColumnIsNeitherWrittenNorUnknown() {
    assumeTrue(
        DATABASE
            .rows("SELECT current_setting('server_version_num')::int >= 120000")
            .equals(List.of("t")));
    Decoding t =
        files(
            "json",
            "CREATE TABLE t (id int PRIMARY KEY, g int GENERATED ALWAYS AS (id) STORED)",
            "name: t, unknown-fields: fail");
    assertThat(t.read("{'id':1,'g':9}")).containsExactly("t: id=1");
  }

  @Test
  void deleteWhenComparesTextAndNeedsEveryEntry() {
    Decoding t = files("json", T, "name: t, delete-when: {__deleted: true, kind: 1}");
    assertThat(
            t.read(
                "{'id':1,'__deleted':'true','kind':1,'n':'not read'}",
                "{'id':2,'__deleted':true,'kind':'1'}",
                "{'id':3,'__deleted':true}",
                "{'id':4,'__deleted':null,'kind':1}"))
        .containsExactly("t delete: id=1", "t delete: id=2", "t: id=3", "t: id=4");
    assertThat(
            files("json", T, "name: t, mode: copy, delete-when: {op: D}, fields: {a: $op}")
                .read("{'id':1,'op':'D'}"))
        .containsExactly("t: id=1 a=delete");
  }

  @Test
  void kafkaTimestampCanOrderPlainRecords() {
    Decoding t = kafka("json", T, "name: t, order-by: $source-time");
    List<byte[]> orders =
        LongStream.of(999, 1000)
            .mapToObj(millis -> t.events(new Message.Json(t.place(0, millis), json("1"), null)))
            .map(events -> ((Event.Change) events.get(0)).order())
            .toList();
    assertThat(Arrays.compareUnsigned(orders.get(0), orders.get(1))).isNegative();
  }

  @Test
  void optionsThatCannotWorkAreRefused() {
    assertRefused("json", "from: '*.json'", "regular expression");
    assertRefused("json", "fields: {a: $tabel}", "$table");
    assertRefused("json", "fields: {a: /x~y}", "JSON Pointer");
    assertRefused("json", "fields: {a: $table}", "$topic");
    assertRefused("json", "delete-when: {$op: D}", "delete-when");
    assertRefused("csv", "fields: {a: /x/y}", "flat");
    assertRefused("csv, csv: {header: false}", "order-by: v", "v must be one of columns");
  }

  @Test
  void orderAndDeletesThatDoNotFitTheFormatAreRefused() {
    assertRefused("ogg-json", "order-by: n", "write log-position");
    assertRefused("ogg-json", "delete-when: {a: D}", "does not apply to CDC formats");
    assertRefused("canal-json", "order-by: log-position", "carry no log-position");
    assertRefused("json", "order-by: log-position", "only to CDC formats");
  }

  private static void assertRefused(String format, String option, String words) {
    assertThatThrownBy(
            () ->
                Decoder.validate(
                    Decoding.plan(
                        DATABASE, T, Decoding.FILE + ", format: " + format, "name: t, " + option),
                    List.of()))
        .isInstanceOf(SetupException.class)
        .hasMessageContaining(words);
  }

  @Test
  void orderFamilySurvivesWideningButNoOtherChange() {
    String family = family(T, "order-by: n");
    assertThat(family(T.replace("smallint", "bigint"), "order-by: N")).isEqualTo(family);
    assertThat(
            List.of(
                family,
                family(T.replace("smallint", "text"), "order-by: n"),
                family(T, "order-by: id"),
                family(T, "order-by: v"),
                family(T, "mode: merge")))
        .doesNotHaveDuplicates();
  }

  private static String family(String ddl, String option) {
    Plan plan = files("json", ddl, "name: t, " + option).plan;
    return new FeedMapping(plan, plan.feeds().get(0)).orderFamily();
  }
}
