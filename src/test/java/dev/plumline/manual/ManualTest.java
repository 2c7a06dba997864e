package dev.plumline.manual;

import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.jobfile.JobFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Holds the manual's job files, links and quotations to what they stand for. */
class ManualTest {
  static List<Named<String>> jobFiles() throws IOException {
    List<Named<String>> blocks = new ArrayList<>();
    for (Page page : Page.all()) {
      for (Page.Section section : page.sections()) {
        section.blocks("yaml").forEach(b -> blocks.add(Named.of(page.path() + ": " + section, b)));
      }
    }
    return blocks;
  }

  /** A block that shows only some sections gets plain ones for the others. */
  @ParameterizedTest
  @MethodSource("jobFiles")
  void jobFileIsValid(String block) {
    StringBuilder job = new StringBuilder(block.stripTrailing().stripIndent());
    Map.of(
            "source:",
            block.contains("log-position") ? "{path: in, format: debezium-json}" : "{path: in}",
            "target:",
            "{url: embedded}",
            "tables:",
            "[{name: orders}]")
        .forEach(
            (key, plain) -> {
              if (job.toString().lines().noneMatch(line -> line.startsWith(key))) {
                job.append('\n').append(key).append(' ').append(plain);
              }
            });
    Map<String, String> environment = new HashMap<>();
    Pattern.compile("\\$\\{(\\w+)}")
        .matcher(block)
        .results()
        .forEach(variable -> environment.put(variable.group(1), "example"));

    assertThat(JobFile.parse(job.toString(), "job.yaml", Map.of(), environment).job().tables())
        .isNotEmpty();
  }

  @Test
  void everyLinkAndAnchorResolves() throws IOException {
    List<String> broken = new ArrayList<>();
    int followed = 0;
    for (Page page : Page.all()) {
      for (Page.Section section : page.sections()) {
        for (String link : section.links()) {
          followed++;
          if (!link.startsWith("https://") && !resolves(page.path(), link)) {
            broken.add(page.path() + ": " + link);
          }
        }
      }
    }
    assertThat(followed).isPositive();
    assertThat(broken).isEmpty();
  }

  private static boolean resolves(Path from, String link) throws IOException {
    String[] parts = link.split("#", 2);
    Path to = parts[0].isEmpty() ? from : from.resolveSibling(parts[0]);
    return Files.exists(to)
        && (parts.length == 1
            || Page.read(to).sections().stream().anyMatch(s -> s.anchor().equals(parts[1])));
  }

  @Test
  void troubleshootingQuotesOnlyMessagesThatTheSourceHas() throws IOException {
    List<String> sources = new ArrayList<>(List.of(Files.readString(Path.of("bin/plumline"))));
    try (Stream<Path> files = Files.walk(Path.of("src/main/java"))) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        // A long message is written as several literals.
        sources.add(Files.readString(file).replaceAll("\"\\s*\\+\\s*\"", ""));
      }
    }
    List<String> quoted =
        Page.read(Path.of("docs/troubleshooting.md")).sections().stream()
            .filter(section -> section.level() == 3)
            .map(Page.Section::heading)
            .toList();

    assertThat(quoted).isNotEmpty();
    assertThat(quoted)
        .filteredOn(message -> sources.stream().noneMatch(pattern(message).asPredicate()))
        .as("messages that no source file has")
        .isEmpty();
  }

  /** An ellipsis stands for a placeholder, or for the code that gives a value. */
  private static Pattern pattern(String message) {
    return Pattern.compile("(?s)" + Pattern.quote(message).replace("…", "\\E.{1,200}?\\Q"));
  }

  @Test
  void tutorialShowsTheFilesThatItRuns() throws IOException {
    Page tutorial = Page.read(Path.of("docs/tutorial.md"));

    assertThat(Files.readString(Path.of("examples/tutorial/job.yaml")))
        .endsWith(tutorial.blocks("yaml").get(0));
    assertThat(Path.of("examples/tutorial/shop.sql")).hasContent(tutorial.blocks("sql").get(0));
  }
}
