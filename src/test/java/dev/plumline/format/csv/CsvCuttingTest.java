package dev.plumline.format.csv;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.plumline.format.Cutting;
import dev.plumline.format.text.UnreadableFileException;
import dev.plumline.message.Message;
import dev.plumline.message.Message.Fields;
import dev.plumline.message.Message.Unreadable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CsvCuttingTest {
  private final Cutting csv = new Cutting("format: csv");

  @ParameterizedTest
  @ValueSource(
      strings = {
        "id,name\n1,a b\n2,\n",
        "\uFEFFID;Name\r\n1;a b\r\n;\r\n  \r\n2;",
        "id\tname\r1\ta b\r2\t\r",
        "id|name|||\n1|a b|||\n2|\n|||\n",
        "\"id\",\"name\"\n\"1\",\"a b\"\n\"2\",\n",
        "Customers, by \"id\"\nExported;today\n\nid;name\n1;a b\n2;\n",
        "sep=:\nid:name\n1:a b\n2:\n",
        "id, name\n1, \"a b\"\n2, \n",
        "\"id\", \"name\"\n1, a b\n2,\n"
      })
  void savedFormsOfATableGiveTheSameRows(String content) throws IOException {
    List<Message> rows = csv.messages(content.getBytes(UTF_8));

    assertThat(rows)
        .extracting(row -> Arrays.toString(((Fields) row).values()))
        .containsExactly("[1, a b]", "[2, null]");
    assertThat(((Fields) rows.get(0)).names())
        .map(name -> name.strip().toLowerCase(Locale.ROOT))
        .containsExactly("id", "name");
  }

  @Test
  void rowIsNumberedByTheLineOnWhichItStarts() throws IOException {
    assertThat(csv.cut("Title\nid,name\n1,\"a\r\nb\"\n\n2, c \n"))
        .containsExactly("3 [1, a\r\nb]", "6 [2,  c ]");
  }

  @Test
  void givenDelimiterKeepsTheSpacesAfterIt() throws IOException {
    assertThat(new Cutting("format: csv, csv: {delimiter: ','}").cut("id, name\n1, a"))
        .containsExactly("2 [1,  a]");
  }

  @Test
  void onlyUnquotedNullTextIsNull() throws IOException {
    assertThat(csv.cut("id,name,note\n1,,\"\"")).containsExactly("2 [1, null, ]");
    assertThat(new Cutting("format: csv, csv: {null-text: NIL}").cut("id,name,note\nNIL,\"NIL\","))
        .containsExactly("2 [null, NIL, ]");
  }

  @Test
  void headerlessRowsGoByPosition() throws IOException {
    Cutting headerless = new Cutting("format: csv, csv: {header: false, skip-rows: 1}");

    assertThat(headerless.cut("\"x\ny\",z\n1,a\n2")).containsExactly("3 [1, a]", "4 [2]");
    assertThat(((Fields) headerless.messages("x\n1".getBytes(UTF_8)).get(0)).names()).isEmpty();
  }

  @Test
  void headerIsFoundByTheFieldsThatFillTheKey() throws IOException {
    assertThat(
            new Cutting("format: csv", "fields: {id: Customer No}")
                .cut("id;x\ncustomer no;name\n1;a"))
        .containsExactly("3 [1, a]");
    assertThat(new Cutting("format: csv", "fields: {id: $origin}").cut("Title\nname\na"))
        .containsExactly("3 [a]");
    assertThat(new Cutting("format: csv", "mode: copy").cut("Title\nnote|x\na|b"))
        .containsExactly("3 [a, b]");
  }

  @Test
  void fileThatNoTableTakesNeedsNoHeader() throws IOException {
    assertThat(new Cutting("format: csv", "from: other").cut("x\ny")).hasSize(2);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "\n \n", ";;\n", "id,name"})
  void fileWithoutDataHasNoRows(String content) throws IOException {
    assertThat(csv.cut(content)).isEmpty();
  }

  @Test
  void fileWithoutAUsableHeaderIsRefused() {
    assertThatThrownBy(() -> csv.cut("key,name\n1,a"))
        .isInstanceOf(UnreadableFileException.class)
        .hasMessageContainingAll("dir/in.txt", "names id", "key,name", "source.csv.header");
    assertThatThrownBy(() -> csv.cut("id,name,name\n1,a,b")).hasMessageContaining("name twice");
    assertThatThrownBy(() -> csv.cut("id,Name,NAME\n1,a,b")).hasMessageContaining("name twice");
    assertThatThrownBy(() -> csv.cut("id,name\n1,a".getBytes(UTF_16LE)))
        .hasMessageContaining("source.encoding");
    assertThatThrownBy(() -> csv.cut("id,Größe\n1,a".getBytes(ISO_8859_1)))
        .hasMessageContaining("source.encoding");
  }

  @Test
  void rowWithOtherFieldsThanTheHeaderIsRefused() throws IOException {
    assertThat(csv.cut("id,name,\n1\n2,a,b\n3,c,,"))
        .containsExactly("2 !1", "3 !2,a,b", "4 [3, c]");
  }

  @Test
  void badQuotesCostOneLine() throws IOException {
    assertThat(csv.cut("id,name\n1,\"open\n2,b\n3,\"c\"\n4,\"d\"e\n5,5\" disk\n6,\"open\n7,g"))
        .containsExactly(
            "2 !1,\"open",
            "3 [2, b]",
            "4 [3, c]",
            "5 !4,\"d\"e",
            "6 [5, 5\" disk]",
            "7 !6,\"open",
            "8 [7, g]");
    assertThat(csv.cut("id,name\n1,\"cut sho")).containsExactly("2 !1,\"cut sho");
  }

  @Test
  void rowPastTheLimitCostsOnlyItself() throws IOException {
    String half = "x".repeat(Message.MAX_BYTES / 2);
    List<Message> rows =
        csv.messages(
            ("id,name\n1,"
                    + half
                    + half
                    + "\n2,\"open\n3,"
                    + half
                    + "\n4,"
                    + half
                    + "\n"
                    + ",x".repeat(20_000)
                    + "\n5,e")
                .getBytes(UTF_8));

    assertThat(rows)
        .map(row -> row instanceof Fields fields ? fields.values()[0] : "!")
        .containsExactly("!", "!", "3", "4", "!", "5");
    assertThat(((Unreadable) rows.get(0)).bytes()).hasSize(64 << 10);
  }

  @Test
  void invalidBytesCostOneRowAndAreKept() throws IOException {
    List<Message> rows = csv.messages("id,name\n1,\"a\nMüller\"\n2,b".getBytes(ISO_8859_1));

    assertThat(((Unreadable) rows.get(0)).bytes())
        .isEqualTo("1,\"a\nMüller\"".getBytes(ISO_8859_1));
    assertThat(((Unreadable) rows.get(0)).reason()).contains("source.encoding");
    assertThat(Cutting.show(rows.get(1))).isEqualTo("4 [2, b]");
    assertThat(
            new Cutting("format: csv, encoding: latin1")
                .cut("id,name\n1,Müller".getBytes(ISO_8859_1)))
        .containsExactly("2 [1, Müller]");
  }

  @ParameterizedTest
  @ValueSource(strings = {",", ";", "|~|"})
  void anyTableComesBackAsItWasWritten(String delimiter) throws IOException {
    Cutting cutting = new Cutting("format: csv, csv: {delimiter: '" + delimiter + "'}");
    Random random = new Random(3);
    for (int round = 0; round < 200; round++) {
      String end = List.of("\n", "\r\n", "\r").get(round % 3);
      StringBuilder content = new StringBuilder(String.join(delimiter, "id", "name", "note"));
      List<String> expected = new ArrayList<>();
      for (int id = 0; id < 10; id++) {
        long line = content.toString().lines().count() + 1;
        String name =
            random.nextInt(5) == 0 ? null : Cutting.awkwardText(random).repeat(id == 5 ? 700 : 1);
        String note = random.nextBoolean() ? "n|" : null;
        String quoted = name == null ? "" : '"' + name.replace("\"", "\"\"") + '"';
        content
            .append(end)
            .append(String.join(delimiter, "" + id, quoted, note == null ? "" : note));
        expected.add(line + " " + Arrays.asList(id, name, note));
      }
      assertThat(cutting.messages(Cutting.trickle(content.toString().getBytes(UTF_8), random)))
          .map(Cutting::show)
          .isEqualTo(expected);
    }
  }
}
