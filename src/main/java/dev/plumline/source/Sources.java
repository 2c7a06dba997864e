package dev.plumline.source;

import dev.plumline.change.Positions;
import dev.plumline.config.JobSpec;
import dev.plumline.config.SourceSpec;
import dev.plumline.config.SourceSpec.FileInput;
import dev.plumline.config.SourceSpec.JdbcInput;
import dev.plumline.config.SourceSpec.KafkaInput;
import dev.plumline.schema.Catalog;
import dev.plumline.schema.Column;
import dev.plumline.schema.Plan;
import dev.plumline.source.file.FileSource;
import dev.plumline.source.jdbc.QueryCheck;
import dev.plumline.source.jdbc.QuerySource;
import dev.plumline.source.kafka.KafkaCheck;
import dev.plumline.source.kafka.TopicPositions;
import dev.plumline.source.kafka.TopicSource;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** A job's source, and what can be learnt about it before the job starts. */
public final class Sources {
  private Sources() {}

  /** The source. Its messages cannot cross the network, so it must be chained to the decoder. */
  public static MessageSource<?, ?> of(Plan plan) {
    return of(plan, new Positions());
  }

  /** The same, for a job that goes on after what has been {@code read} unless it has state. */
  public static MessageSource<?, ?> of(Plan plan, Positions read) {
    SourceSpec source = plan.job().source();
    if (source.input() instanceof FileInput files) {
      return new FileSource(plan, files, read);
    }
    if (source.input() instanceof KafkaInput kafka) {
      return new TopicSource(plan, kafka, read);
    }
    return new QuerySource(plan, (JdbcInput) source.input());
  }

  /**
   * Throws {@link SetupException} unless the source is there and can be read. Flink's file systems
   * are the process's own, and must have been initialised from {@code flink}.
   */
  public static void check(JobSpec job) {
    SourceSpec source = job.source();
    if (source.input() instanceof FileInput files) {
      FileSource.check(files);
    } else if (source.input() instanceof KafkaInput kafka) {
      KafkaCheck.run(kafka);
    } else {
      QueryCheck.run((JdbcInput) source.input(), source.timeZone());
    }
  }

  /**
   * Throws {@link SetupException} if a load's first file is not text, or has no header for its
   * tables.
   */
  public static void check(Plan plan) {
    if (plan.job().source().input() instanceof FileInput files) {
      new FileSource(plan, files, new Positions()).checkFirstFile();
    }
  }

  /**
   * Names a file, or a place in a partition, that a continuous job without state would read and
   * that has been {@code read} before. If that is not known, it names any that the job would read.
   */
  public static Optional<String> firstRepeat(JobSpec job, @Nullable Positions read) {
    return job.source().input() instanceof KafkaInput kafka
        ? TopicPositions.firstRepeat(kafka, read)
        : FileSource.firstRepeat((FileInput) job.source().input(), read);
  }

  /**
   * Moves positions that the source no longer has to ones that it has, and gives warnings of what
   * going on from them loses.
   */
  public static List<String> resumeAt(JobSpec job, Positions read) {
    return job.source().input() instanceof KafkaInput kafka
        ? TopicPositions.skipGaps(kafka, read)
        : FileSource.overtaken(read);
  }

  /** The columns of a jdbc source's result, with the target's types; none for other sources. */
  public static List<Column> queryColumns(JobSpec job, Catalog target) {
    return job.source().input() instanceof JdbcInput query
        ? QueryCheck.columns(query, job.source().timeZone(), target)
        : List.of();
  }

  /** The bytes, as stored, of a bounded source's files. */
  public static OptionalLong size(JobSpec job) {
    return job.source().input() instanceof FileInput files && files.bounded()
        ? OptionalLong.of(FileSource.size(files))
        : OptionalLong.empty();
  }
}
