package dev.plumline.manual;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.plumline.db.Server;
import dev.plumline.testing.Job;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Runs the examples of docs/merging.md. Each is a section whose blocks are steps: SQL is executed,
 * YAML is the job, JSON is fed to it, and text is what its table must then hold.
 */
class MergingPageTest {
  private static final Path PAGE = Path.of("docs/merging.md");

  @RegisterExtension final Job job = new Job();

  static List<Page.Section> examples() throws IOException {
    return Page.read(PAGE).sections().stream()
        .filter(section -> !section.blocks("json").isEmpty())
        .toList();
  }

  @ParameterizedTest
  @MethodSource("examples")
  void exampleGivesTheRowsThatItShows(Page.Section example) throws Exception {
    assumeServerCanRun(String.join("\n", example.blocks("sql")));
    assertThat(example.blocks()).last().extracting(Page.Block::language).isEqualTo("text");
    boolean continuous = example.blocks("json").size() > 1;
    job.db.execute(Page.read(PAGE).blocks("sql").get(0));

    long fed = 0;
    for (Page.Block step : example.blocks()) {
      switch (step.language()) {
        case "sql" -> job.db.execute(step.text());
        case "yaml" -> job.define((continuous ? Job.WATCHED : Job.FILES) + step.text());
        case "json" -> {
          job.feed(step.text().strip());
          if (!continuous) {
            job.run();
          } else if (fed == 0) {
            job.start().awaitRunning();
          }
          fed += step.text().lines().count();
          awaitCommitted(fed);
        }
        case "text" -> awaitTable(step.text().lines().toList());
        default -> throw new AssertionError("No step is written in " + step.language());
      }
    }
  }

  private void assumeServerCanRun(String sql) {
    Server server = job.db.server();
    assumeFalse(sql.contains("REFERENCES") && server.greenplum(), "It enforces no foreign key");
    assumeFalse(sql.contains("GENERATED") && server.version() < 120000, "It generates no column");
  }

  private void awaitCommitted(long records) {
    await().atMost(Duration.ofMinutes(2)).until(() -> job.status().records() == records);
  }

  private void awaitTable(List<String> lines) throws IOException {
    job.awaitRows(
        "SELECT %s FROM %s"
            .formatted(lines.get(0).replaceAll(" +", ", "), job.spec().tables().get(0).name()),
        lines.stream()
            .skip(1)
            .map(row -> row.replaceAll(" +", "|").replace("NULL", "null"))
            .toArray(String[]::new));
  }
}
