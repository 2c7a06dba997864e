package dev.plumline.verify;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.db.Activity;
import dev.plumline.testing.Job;
import dev.plumline.testing.Postgres;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** A job of Debezium files with a target and an upstream of its own, and the two commands on it. */
final class Pair implements AfterEachCallback {
  final Job job = new Job();
  final Postgres target = job.db;
  final Postgres upstream = new Postgres();

  /** Hears the commands' progress, on their thread, so it can act between their steps. */
  Activity activity = (what, rows) -> {};

  /** Sets the job's entries. */
  Pair tables(String entries) {
    return tables(entries, upstream.targetYaml());
  }

  Pair tables(String entries, String upstreamYaml) {
    job.define(
        """
        source: {type: file, format: debezium-json, path: in, watch: 50ms}
        batch: {timeout: 100ms}
        tables: [%s]
        upstream:
        %s"""
            .formatted(entries, upstreamYaml));
    return this;
  }

  /** Runs the same SQL on both sides. */
  void both(String sql) {
    upstream.execute(sql);
    target.execute(sql);
  }

  void assertEqual(String table) {
    String rows = "SELECT * FROM " + table;
    assertThat(target.rows(rows)).containsExactlyInAnyOrderElementsOf(upstream.rows(rows));
  }

  /** What ends a {@code CREATE TABLE} on Greenplum alone. */
  String onGreenplum(String clause) {
    return target.server().greenplum() ? clause : "";
  }

  List<Finding> verify() throws Exception {
    try (Mending mending = Mending.open(job.spec(), activity)) {
      return mending.verify(Set::copyOf);
    }
  }

  List<Finding> sync() throws Exception {
    return sync(false);
  }

  List<Finding> sync(boolean allowDeletes) throws Exception {
    try (Mending mending = Mending.open(job.spec(), activity)) {
      return mending.sync(Set::copyOf, allowDeletes);
    }
  }

  /** Each as its table, its verdict, and its missing, extra and different rows. */
  static List<String> counts(List<Finding> findings) {
    return findings.stream()
        .map(
            one ->
                "%s %s %d %d %d%s"
                    .formatted(
                        one.table(),
                        one.verdict().word(),
                        one.differences().missing(),
                        one.differences().extra(),
                        one.differences().different(),
                        one.verdict() == Finding.Verdict.FAILED ? one.notes() : ""))
        .toList();
  }

  /** Each as its kind, its key, and any columns that differ. */
  static List<String> examples(Finding finding) {
    return finding.differences().first().stream()
        .map(
            row ->
                row.kind().word()
                    + row.key().values().stream()
                        .map(Objects::toString)
                        .collect(joining(",", " ", ""))
                    + (row.columns().isEmpty() ? "" : " " + row.columns()))
        .toList();
  }

  @Override
  public void afterEach(ExtensionContext context) throws Exception {
    job.afterEach(context);
    upstream.close();
  }
}
