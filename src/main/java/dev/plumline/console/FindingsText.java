package dev.plumline.console;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.plumline.verify.Finding;
import dev.plumline.verify.Finding.Differences;
import dev.plumline.verify.Finding.Example;
import dev.plumline.verify.Finding.Verdict;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.stream.Stream;

/**
 * The report of {@code verify} or {@code sync}.
 *
 * @param synced whether it is that of {@code sync}, which tells what it wrote
 */
public record FindingsText(String job, List<Finding> findings, boolean synced) {
  private static final int JSON_FORMAT = 1;

  /** A line for each table, then the detail of those that have any, then the sum. */
  public String text() {
    TextTable table = new TextTable().column("table", false).numbers("upstream rows");
    if (synced) {
      table.numbers("inserted", "updated", "deleted", "left");
    } else {
      table.numbers("missing", "extra", "different");
    }
    table.column("verdict", false);
    findings.forEach(finding -> table.add(row(finding)));
    StringJoiner text = new StringJoiner("\n\n").add(table.take());
    for (Finding finding : findings) {
      List<String> lines = detail(finding);
      if (!lines.isEmpty()) {
        String against =
            finding.sources().isEmpty() ? "" : ", from " + String.join(", ", finding.sources());
        text.add(
            lines.stream()
                .map(TextTable::oneLine)
                .collect(joining("\n  ", finding.table() + against + ":\n  ", "")));
      }
    }
    return text.add(sum()).toString();
  }

  private List<Object> row(Finding finding) {
    Differences found = finding.differences();
    List<Long> numbers =
        synced
            ? List.of(
                finding.rows(),
                finding.mended().inserted(),
                finding.mended().updated(),
                finding.mended().deleted(),
                finding.left())
            : List.of(finding.rows(), found.missing(), found.extra(), found.different());
    List<Object> row = new ArrayList<>(List.of(finding.table()));
    numbers.forEach(number -> row.add(finding.verdict().compared() ? number : "-"));
    row.add(words(finding.verdict()));
    return row;
  }

  private static String words(Verdict verdict) {
    return switch (verdict) {
      case UNJUDGED -> "cannot be judged";
      case ABSENT -> "missing from the target";
      default -> verdict.word();
    };
  }

  private List<String> detail(Finding finding) {
    Differences found = finding.differences();
    List<String> lines = new ArrayList<>();
    found.first().stream()
        .filter(example -> !synced || example.reason() != null)
        .forEach(example -> lines.add(line(example)));
    if (!synced && !found.columns().isEmpty()) {
      lines.add("Columns that differ: " + String.join(", ", found.columns()));
    }
    if (found.changing() > 0) {
      lines.add("In flight at each look: " + Console.count(found.changing(), "row"));
    }
    finding.notes().forEach(note -> lines.add(Passwords.hide(note)));
    return lines;
  }

  private static String line(Example example) {
    return "%-9s  %s%s%s"
        .formatted(
            example.kind().word(),
            example.key().entrySet().stream()
                .map(part -> part.getKey() + "=" + Objects.toString(part.getValue(), "NULL"))
                .collect(joining(", ")),
            example.columns().isEmpty() ? "" : "  in " + String.join(", ", example.columns()),
            example.reason() == null ? "" : ": " + Passwords.hide(example.reason()));
  }

  private String sum() {
    return Stream.of(Verdict.values())
        .filter(verdict -> count(verdict) > 0)
        .map(
            verdict ->
                Console.number(count(verdict))
                    + " "
                    + (verdict == Verdict.DIFFERS ? "different" : words(verdict)))
        .collect(joining(", ", Console.count(findings.size(), "table") + ": ", "."));
  }

  private long count(Verdict verdict) {
    return findings.stream().filter(finding -> finding.verdict() == verdict).count();
  }

  /** Scripts rely on these names, so they are written out and not taken from the records. */
  public String json() {
    ObjectNode root =
        JsonNodeFactory.instance.objectNode().put("format", JSON_FORMAT).put("job", job);
    ArrayNode tables = root.putArray("tables");
    for (Finding finding : findings) {
      Differences found = finding.differences();
      ObjectNode table =
          tables
              .addObject()
              .put("table", finding.table())
              .put("verdict", finding.verdict().word())
              .put("rows", finding.rows())
              .put("missing", found.missing())
              .put("extra", found.extra())
              .put("different", found.different())
              .put("in_flight", found.changing());
      if (synced) {
        table
            .put("inserted", finding.mended().inserted())
            .put("updated", finding.mended().updated())
            .put("deleted", finding.mended().deleted())
            .put("left", finding.left());
      }
      finding.sources().forEach(table.putArray("sources")::add);
      found.columns().forEach(table.putArray("columns")::add);
      finding.notes().stream().map(Passwords::hide).forEach(table.putArray("notes")::add);
      ArrayNode first = table.putArray("first");
      found.first().forEach(example -> put(example, first.addObject()));
    }
    return root.toPrettyString();
  }

  private static void put(Example example, ObjectNode row) {
    row.put("kind", example.kind().word());
    example.key().forEach(row.putObject("key")::put);
    example.columns().forEach(row.putArray("columns")::add);
    row.put("reason", example.reason() == null ? null : Passwords.hide(example.reason()));
  }
}
