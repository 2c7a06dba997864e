package dev.plumline.deploy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.plumline.testing.Job;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.Metric;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class MetricsTest {
  private static final String OWN = "flink_taskmanager_job_task_operator_plumline_";

  @RegisterExtension final Job job = new Job();

  @Test
  void alertsDashboardAndManualNameWhatARunningJobReports() throws Exception {
    job.db.execute("CREATE TABLE t (id int PRIMARY KEY)");
    Job.Running running =
        job.feed("{'id':1,'extra':1}", "{'id':1}", "{'id':2}", "{'id':'x'}")
            .define(Job.WATCHED + "tables: [{name: t}]")
            .start();
    await()
        .atMost(Duration.ofMinutes(1))
        .untilAsserted(
            () ->
                assertThat(values(running.metrics()))
                    .containsAllEntriesOf(
                        Map.of(
                            "records",
                            4L,
                            "table_rowsMerged",
                            2L,
                            "table_rejects",
                            1L,
                            "table_droppedFields",
                            1L,
                            "table_stagedBacklog",
                            0L)));
    Map<String, Metric> metrics = running.metrics();

    for (String file : List.of("flink-conf/alerts.yaml", "flink-conf/dashboard.json")) {
      assertThat(
              Pattern.compile("flink_(job|task)manager\\w+")
                  .matcher(Files.readString(Path.of(file)))
                  .results()
                  .map(MatchResult::group))
          .isNotEmpty()
          .isSubsetOf(metrics.keySet());
    }
    assertThat(Files.readString(Path.of("docs/reference/metrics.md")))
        .contains(values(metrics).keySet().stream().map(name -> "`" + name + "`").toList());
  }

  @Test
  void tablesThatPrometheusWouldSpellAlikeGetLabelsOfTheirOwn() throws Exception {
    job.db.execute("CREATE TABLE 订单 (id int); CREATE TABLE 客户 (id int); CREATE TABLE t (id int)");
    Job.Running running =
        job.define(
                Job.WATCHED
                    + "tables: [{name: 订单, mode: copy}, {name: 客户, mode: copy}, {name: t, mode: copy}]")
            .start();
    running.awaitRunning();

    assertThat(running.tableLabels())
        .hasSize(3)
        .contains("public.t")
        .map(label -> label.replaceAll("[^a-zA-Z0-9:_]", "_"))
        .doesNotHaveDuplicates();
  }

  private static Map<String, Long> values(Map<String, Metric> metrics) {
    Map<String, Long> values = new HashMap<>();
    metrics.forEach(
        (name, metric) -> {
          if (name.startsWith(OWN)) {
            values.put(
                name.substring(OWN.length()),
                metric instanceof Counter counter
                    ? counter.getCount()
                    : (long) ((Gauge<?>) metric).getValue());
          }
        });
    return values;
  }
}
