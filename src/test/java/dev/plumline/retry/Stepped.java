package dev.plumline.retry;

import dev.plumline.commit.Attempt;
import dev.plumline.job.Launch;
import dev.plumline.job.Start;
import dev.plumline.testing.Job;
import java.util.List;
import java.util.Set;
import org.apache.flink.configuration.Configuration;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** A continuous job that a test steps by hand, with {@code retry} beside it. */
final class Stepped implements AfterEachCallback {
  final Job job = new Job();
  Attempt attempt;
  private Attempt.Checkpoint state;
  private long checkpoints;

  /** Makes the tables, and starts a job of plain JSON with these entries. */
  Stepped start(String ddl, String entries) throws Exception {
    return start(ddl, "json", entries);
  }

  Stepped start(String ddl, String format, String entries) throws Exception {
    job.db.execute(ddl);
    define(format, entries);
    return restart(false);
  }

  /** Changes the job file, and leaves the job running as it is. */
  void define(String format, String entries) {
    job.define(Job.WATCHED.replace("json", format) + "tables: [" + entries + "]");
  }

  Stepped restart(boolean withState) throws Exception {
    if (attempt != null) {
      attempt.close();
    }
    Launch launch = Launch.prepare(job.spec(), new Configuration(), new Start(null, true, false));
    attempt = new Attempt(launch, withState ? state : null);
    return this;
  }

  /** Feeds the records, and commits. */
  Stepped commit(String... records) throws Exception {
    attempt.feed(records).complete(stage());
    return this;
  }

  /** Takes a checkpoint whose commit is yet to come, and gives its number. */
  long stage() throws Exception {
    state = attempt.checkpoint(++checkpoints);
    return checkpoints;
  }

  Stepped sql(String sql) {
    job.db.execute(sql);
    return this;
  }

  /** Replaces a text in each reject's record. Single quotes stand for double ones. */
  Stepped edit(String from, String to) {
    return sql(
        "UPDATE plumline.rejects SET record = replace(record, '%s', '%s')"
            .formatted(from.replace('\'', '"'), to.replace('\'', '"')));
  }

  RetryReport retry() throws Exception {
    return retry(job);
  }

  static RetryReport retry(Job job) throws Exception {
    return Retry.run(job.spec(), Set::copyOf, (what, rows) -> {});
  }

  /** Each table's rejects as loaded, replaced and left. */
  static List<String> counts(RetryReport report) {
    return report.tables().stream()
        .map(table -> table.loaded() + "|" + table.replaced() + "|" + table.left())
        .toList();
  }

  static String reasons(RetryReport report) {
    return report.left().stream().map(RetryReport.Left::reason).toList().toString();
  }

  List<String> rows() {
    return job.db.rows("SELECT * FROM t ORDER BY 1");
  }

  @Override
  public void afterEach(ExtensionContext context) throws Exception {
    if (attempt != null) {
      attempt.close();
    }
    job.afterEach(context);
  }
}
