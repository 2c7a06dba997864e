package dev.plumline.stage;

import dev.plumline.ledger.TableCounts;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.MetricGroup;

/** What the committer tells Flink's metric reporters about one table. */
public final class TableMetrics {
  private final Counter rowsMerged;
  private final Counter rejects;
  private final AtomicLong commitMillis = new AtomicLong();
  private final AtomicLong commitLagMillis = new AtomicLong();
  private final AtomicLong stagedBacklog = new AtomicLong();

  public TableMetrics(MetricGroup operator, String label) {
    MetricGroup group = group(operator, label);
    rowsMerged = group.counter("rowsMerged");
    rejects = group.counter("rejects");
    group.gauge("commitMillis", commitMillis::get);
    group.gauge("commitLagMillis", commitLagMillis::get);
    group.gauge("stagedBacklog", stagedBacklog::get);
  }

  static MetricGroup group(MetricGroup operator, String label) {
    return operator.addGroup("plumline").addGroup("table", label);
  }

  public void addBacklog(long rows) {
    stagedBacklog.addAndGet(rows);
  }

  public void committed(TableCounts counts, long millis, long lagMillis) {
    rowsMerged.inc(counts.written());
    rejects.inc(counts.rejected());
    commitMillis.set(millis);
    commitLagMillis.set(lagMillis);
  }
}
