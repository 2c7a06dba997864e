package dev.plumline.format.csv;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.format.Cutting;
import dev.plumline.message.Message;
import java.io.IOException;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PlainRowsTest {
  private static final List<String> FIELDS =
      List.of(
          "", " ", "a", " a ", "ü", "-", "\"\"", "\"-\"", "\"a,b\"", "\"a\"\"\"", "a\"", "\"a\" ");

  /** A delimiter of two bytes leaves every row to the parser. */
  @Test
  void ordinaryRowsHaveTheValuesThatTheParserFinds() throws IOException {
    Random random = new Random(17);
    String rows =
        "id,name,note\n"
            + IntStream.range(0, 3000)
                .mapToObj(
                    row ->
                        random
                            .ints(2 + random.nextInt(3), 0, FIELDS.size())
                            .mapToObj(FIELDS::get)
                            .collect(joining(",")))
                .collect(joining("\n"));
    for (String nullText : List.of("", "-")) {
      String settings = "format: csv, csv: {delimiter: '%s', null-text: '" + nullText + "'}";
      List<Message> sliced = new Cutting(settings.formatted(",")).messages(rows.getBytes(UTF_8));
      List<String> parsed = new Cutting(settings.formatted("§")).cut(rows.replace(',', '§'));

      assertThat(sliced)
          .anyMatch(row -> row instanceof Message.Fields fields && fields.bounds() != null);
      assertThat(sliced.stream().map(Cutting::show).map(PlainRowsTest::comparable))
          .containsExactlyElementsOf(parsed.stream().map(PlainRowsTest::comparable).toList());
    }
  }

  private static String comparable(String shown) {
    return shown.replace('§', ',').replaceFirst("!.*", "!");
  }
}
