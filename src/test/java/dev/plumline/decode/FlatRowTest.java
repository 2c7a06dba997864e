package dev.plumline.decode;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.plumline.change.Event;
import dev.plumline.config.JobSpec;
import dev.plumline.config.SourceSpec;
import dev.plumline.format.MessageReader;
import dev.plumline.message.Message;
import dev.plumline.message.Rejects;
import dev.plumline.schema.Plan;
import java.io.ByteArrayInputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class FlatRowTest extends DecodingTest {
  private static final String HEADERLESS = "csv, csv: {header: false}";

  @Test
  void namedFieldsAreTextAndNullIsNull() {
    Decoding t = files("csv", T, "name: t, nulls: overwrite, delete-when: {op: D}");
    List<String> header = List.of("N", " id", "a", "op");
    assertThat(t.row(header, null, "1", "", null)).containsExactly("t: id=1 a= n=NULL");
    assertThat(t.row(header, "x", "2", "合", "D")).containsExactly("t delete: id=2");
  }

  @Test
  void emptyTextIsNullWhereTheTypeHasNoEmptyValue() throws Exception {
    Decoding t =
        files(
            "csv, csv: {null-text: NA}",
            """
            CREATE TYPE mood AS ENUM ('ok');
            CREATE TABLE t (n int, d date, j jsonb, l text[], p point, m mood, a text, b bytea)""",
            "name: t, mode: copy, nulls: overwrite");
    for (String row : List.of("\"\",".repeat(7) + "\"\"", ",,,,,,\"\",")) {
      assertThat(t.read(firstRow(t, "n,d,j,l,p,m,a,b\n" + row)))
          .containsExactly("t: n=NULL d=NULL j=NULL l=NULL p=NULL m=NULL a= b=\\x");
    }
  }

  @Test
  void nullOrderFieldThatIsNoColumnIsNamed() throws Exception {
    Decoding t = files("csv", T, "name: t, order-by: seq");
    assertThat(t.read(firstRow(t, "id,a,seq\n1,x,\n")))
        .singleElement()
        .asString()
        .contains("seq is null");
  }

  @Test
  void unforeseenFailureCostsOnlyItsRecord() {
    Decoding t = files("csv", T, "name: t");
    // No reader gives a row that is shorter than its names.
    assertThat(t.row(List.of("id", "a"), "1"))
        .singleElement()
        .asString()
        .contains(Rejects.UNFORESEEN, "IndexOutOfBounds");
    assertThat(t.row(List.of("id", "a"), "2", "x")).containsExactly("t: id=2 a=x");
  }

  @Test
  void failureDownstreamIsNotBlamedOnTheRecord() {
    Decoding t = files("csv", T, "name: t");
    Message row =
        new Message.Fields(t.place(0, 0), List.of("id"), new String[] {"1"}, null, List.of());
    List<Event> given = new ArrayList<>();
    assertThatThrownBy(
            () ->
                t.decoder.decode(
                    row,
                    event -> {
                      given.add(event);
                      throw new IllegalStateException("cancelled");
                    }))
        .hasMessage("cancelled");
    assertThat(given).singleElement().isInstanceOf(Event.Change.class);
  }

  @Test
  void exactNameInAHeaderWinsOverAnotherSpelling() throws Exception {
    Decoding t = files("csv", T, "name: t");
    assertThat(t.read(firstRow(t, "id,A,a\n1,loose,exact"))).containsExactly("t: id=1 a=exact");
  }

  @Test
  void positionsFollowColumnsElseTheTable() {
    assertThat(files(HEADERLESS, T, "name: t, columns: [n, id]").row(List.of(), "5", "1"))
        .containsExactly("t: n=5 id=1");
    assertThat(files(HEADERLESS, T, "name: t, set: {a: now()}").row(List.of(), "1", "5"))
        .containsExactly("t: id=1 n=5");
    assertThat(files(HEADERLESS, T, "name: t, fields: {a: $topic}").row(List.of(), "1", "5"))
        .containsExactly("t: id=1 a=in.jsonl n=5");
  }

  @Test
  void pickChoosesFieldsForColumns() {
    Decoding t = files(HEADERLESS, T, "name: t, columns: [id, a]");
    JobSpec job = t.plan.job();
    SourceSpec source = job.source();
    SourceSpec picking =
        new SourceSpec(
            source.input(),
            source.format(),
            source.cdc(),
            source.namesKeys(),
            source.timeZone(),
            List.of(),
            new SourceSpec.Csv(null, null, null, false, "", false, 0, List.of(2, 0)),
            source.debezium(),
            null);
    Decoder decoder =
        Decoding.decoder(
            new Plan(
                new JobSpec(
                    "j",
                    picking,
                    null,
                    job.target(),
                    job.batch(),
                    null,
                    job.errors(),
                    Map.of(),
                    job.tables(),
                    null),
                t.plan.server(),
                "public",
                t.plan.feeds()));
    List<String> events = new ArrayList<>();
    for (String line : List.of("x,skipped,1,more", "x,y")) {
      decoder.decode(
          new Message.Fields(t.place(0, 0), List.of(), line.split(",", -1), null, List.of()),
          event -> events.add(t.show(event)));
    }
    assertThat(events)
        .hasSize(2)
        .startsWith("t: id=1 a=x")
        .last()
        .asString()
        .contains("2 fields, but 3");
  }

  @Test
  void wrongFieldCountIsRejectedAsALineThatCanBeFedInAgain() {
    Decoding t = files(HEADERLESS, T, "name: t");
    Event.Reject reject =
        (Event.Reject)
            Decoding.only(
                t.events(
                    new Message.Fields(
                        t.place(0, 0),
                        List.of(),
                        new String[] {"1", null, "NA", "", "a,\"b\"\n"},
                        null,
                        List.of())));
    assertThat(reject.reason()).contains("5 fields, but 3", "source.csv.delimiter");
    assertThat(reject.record()).isEqualTo("1,,NA,\"\",\"a,\"\"b\"\"\n\"");
  }

  @Test
  void rejectedRowOfAFileIsKeptAsItWasWritten() throws Exception {
    Decoding t = files("csv", T, "name: t");
    Message row = firstRow(t, "id;a;n\r\n1;\"x\r\ny\";1,5\r\n");
    assertThat(((Event.Reject) Decoding.only(t.events(row))).record())
        .isEqualTo("1;\"x\r\ny\";1,5");
  }

  @Test
  void bitStringOfAQueryIsABinaryNumberForAColumnOfNumbers() {
    String ddl = "CREATE TABLE t (id int PRIMARY KEY, n numeric, b bit(4), s text, raw bytea)";
    Decoding t = files("csv", ddl, "name: t");
    String[] values = {"10", "0101", "0101", "0101"};
    assertThat(
            t.read(
                new Message.Fields(
                    t.place(0, 0), List.of("id", "n", "b", "s"), values, null, List.of(1, 2, 3))))
        .containsExactly("t: id=10 n=5 b=0101 s=0101");
    assertThat(
            t.read(
                new Message.Fields(
                    t.place(0, 0), List.of("id", "raw", "b", "s"), values, null, List.of(1))))
        .singleElement()
        .asString()
        .contains("column raw is a bit string");
  }

  @Test
  void oversizedRecordIsCutBetweenCharacters() {
    Decoding t = files("csv", T, "name: t");
    for (String start : List.of("", "a", "ab", "abc")) {
      String text = start + "😀".repeat(20_000);
      Event.Reject reject =
          (Event.Reject)
              Decoding.only(
                  t.events(Message.Unreadable.oversized(t.place(0, 0), text.getBytes(UTF_8))));
      assertThat(reject.raw()).isNull();
      assertThat(text).startsWith(reject.record());
      assertThat(reject.record().getBytes(UTF_8)).hasSizeBetween(65_533, 65_536);
    }
  }

  @Test
  void decimalCommaHoldsForAnOrderFieldThatIsNoColumn() {
    Decoding t = files("csv, csv: {decimal-comma: true}", T, "name: t, order-by: v");
    List<byte[]> orders = new ArrayList<>();
    for (String v : List.of("9,5", "9.75", "10,5", "11")) {
      Message row =
          new Message.Fields(
              t.place(0, 0), List.of("id", "v"), new String[] {"1", v}, null, List.of());
      orders.add(((Event.Change) Decoding.only(t.events(row))).order());
    }
    assertThat(orders).isSortedAccordingTo(Arrays::compareUnsigned);
  }

  private static Message firstRow(Decoding t, String file) throws Exception {
    try (MessageReader reader =
        new MessageReaders(t.plan, UTF_8)
            .open(new ByteArrayInputStream(file.getBytes(UTF_8)), "in.csv", 0)) {
      return reader.next();
    }
  }
}
