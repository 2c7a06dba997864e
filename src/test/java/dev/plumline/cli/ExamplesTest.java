package dev.plumline.cli;

import static dev.plumline.testing.Program.plumline;
import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.config.JobSpec;
import dev.plumline.jobfile.JobFile;
import dev.plumline.source.file.FileInput;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.flink.util.FileUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class ExamplesTest {
  private static final Path QUICKSTART = Path.of("examples/quickstart/job.yaml");
  private static final Path MIRROR = Path.of("examples/mirror/job.yaml");

  @TempDir Path here;

  @Test
  void quickstartRunsTwice() {
    String job = QUICKSTART.toAbsolutePath().toString();
    String rows =
        """
          id  customer          status    total  paid_with  carrier  updated_at
        ----  ----------------  -------  ------  ---------  -------  -------------------
        1001  Harbour Books     shipped   84.50  transfer   post     2025-03-14 10:30:00
        1002  Café Añil         shipped   19.90  card       courier  2025-03-14 11:15:36
        1004  Millbrook School  placed   371.48  NULL       NULL     2025-03-14 11:03:08
        1005  Juniper Florists  placed    56.00  NULL       NULL     2025-03-14 11:58:02
        """;

    assertThat(plumline(here, "run", job).exits(0))
        .contains("Read 12 records", "4 inserted", rows, "sql " + job)
        .doesNotContain("Building");
    assertThat(plumline(here, "run", job).exits(0)).contains("Read 12 records", "0 inserted", rows);
    assertThat(plumline(here, "sql", job, "SELECT * FROM orders ORDER BY id").exits(0))
        .isEqualTo(rows + "(4 rows)\n");
  }

  @Test
  void mirrorMakesAndWidensItsTables() {
    String job = MIRROR.toAbsolutePath().toString();
    String query =
        """
        SELECT o.id, name, status, total, carrier,
               (SELECT count(*) FROM crm.visits WHERE customer_id = c.id) AS visits
        FROM shop.orders o JOIN crm.customers c ON c.id = customer_id ORDER BY 1""";

    assertThat(plumline(here, "run", job).exits(0)).contains("CREATE TABLE", "ADD COLUMN");
    assertThat(plumline(here, "sql", job, query).exits(0))
        .isEqualTo(
            """
             id  name              status         total  carrier  visits
            ---  ----------------  ----------  --------  -------  ------
            501  Harbour Books     dispatched     84.50  post          0
            503  Millbrook School  placed      12371.48  NULL          2
            (2 rows)
            """);
  }

  static List<Path> others() throws IOException {
    try (Stream<Path> files = Files.walk(Path.of("examples"), 2)) {
      return files
          .filter(file -> file.getFileName().toString().startsWith("job."))
          .filter(file -> !List.of(QUICKSTART, MIRROR).contains(file))
          .sorted()
          .toList();
    }
  }

  @ParameterizedTest(allowZeroInvocations = true)
  @MethodSource("others")
  void exampleRunsOrIfItNeedsOutsideServersLoads(Path example) throws IOException {
    String text = Files.readString(example);
    Map<String, String> needed = new HashMap<>();
    Pattern.compile("(?m)^[^#]*?\\$\\{(\\w+)}")
        .matcher(text)
        .results()
        .map(reference -> reference.group(1))
        .forEach(
            name ->
                needed.put(
                    name, name.endsWith("URL") ? "jdbc:postgresql://127.0.0.1/db" : "example"));
    JobSpec job = JobFile.parse(text, example.toString(), Map.of(), needed).job();
    assertThat(job.tables()).isNotEmpty();
    if (!needed.isEmpty()
        || !job.target().embedded()
        || !(job.source().input() instanceof FileInput files && files.bounded())) {
      return;
    }

    // A copy, since an example may write files beside itself.
    FileUtils.copy(
        new org.apache.flink.core.fs.Path(example.getParent().toUri()),
        new org.apache.flink.core.fs.Path(here.resolve("example").toUri()),
        false);
    if (Files.exists(example.resolveSibling("setup.yaml"))) {
      plumline(here, "run", "example/setup.yaml", "--state-dir", "state").exits(0);
    }
    assertThat(
            plumline(here, "run", "example/" + example.getFileName(), "--state-dir", "state")
                .exits(0))
        .containsPattern("Read [1-9]");
  }
}
