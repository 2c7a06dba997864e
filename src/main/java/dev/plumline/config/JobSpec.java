package dev.plumline.config;

import java.io.Serializable;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A whole job, validated as far as that can be done without a database.
 *
 * @param upstream the database that the stream comes from
 * @param stateTtl how long an idle key is remembered; null is for ever
 * @param flink Flink options, which may hold passwords and so stay out of the job graph
 * @param traceId a name for the log, from a DataX job file
 */
public record JobSpec(
    String name,
    SourceSpec source,
    @Nullable Login upstream,
    TargetSpec target,
    Batch batch,
    @Nullable Duration stateTtl,
    ErrorLimit errors,
    Map<String, Secret> flink,
    List<TableSpec> tables,
    @Nullable String traceId)
    implements Serializable {

  /** The three bounds of a window. The timeout is the commit interval. */
  public record Batch(int size, long bytes, Duration timeout) implements Serializable {}

  /**
   * The most rejects that one commit may hold: a count, and a fraction of the records read.
   *
   * @param waitFor how long a row may wait for another before it becomes a reject
   */
  public record ErrorLimit(@Nullable Long count, @Nullable Double fraction, Duration waitFor)
      implements Serializable {}

  /** The job as its graph holds it. Flink's options may hold passwords. */
  public JobSpec withoutFlink() {
    return new JobSpec(
        name, source, upstream, target, batch, stateTtl, errors, Map.of(), tables, traceId);
  }

  public JobSpec withTables(List<TableSpec> others) {
    return new JobSpec(
        name, source, upstream, target, batch, stateTtl, errors, flink, others, traceId);
  }

  /** The same job against another database, once an embedded one has an address. */
  public JobSpec withLogin(Login login) {
    return new JobSpec(
        name,
        source,
        upstream,
        target.withLogin(login),
        batch,
        stateTtl,
        errors,
        flink,
        tables,
        traceId);
  }
}
