package dev.plumline.source;

import dev.plumline.change.Positions;
import dev.plumline.config.JobSpec;
import dev.plumline.config.SetupException;
import dev.plumline.config.SourceSpec;
import dev.plumline.message.Message;
import dev.plumline.schema.Column;
import dev.plumline.schema.Plan;
import dev.plumline.schema.TypeCatalog;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What an input of any kind does: its Flink source, and what can be learnt before a start. */
public interface Connector extends SourceSpec.Input {
  /** Every input that a job file gives is one. */
  static Connector of(JobSpec job) {
    return (Connector) job.source().input();
  }

  /** The source. Without state, it goes on after what has been {@code read}. */
  MessageSource<?, ?> source(Plan plan, Positions read);

  /**
   * Throws {@link SetupException} unless the input is there and can be read. Flink's file systems
   * must have been initialised.
   */
  void check(JobSpec job);

  /** The same for what can be judged only once the tables are known. */
  default void check(Plan plan) {}

  /**
   * Gives a few records from each of its parts, from which a check can foresee DDL. What cannot be
   * read now is left out.
   */
  default void sample(Plan plan, Consumer<Message> to) {}

  /** The columns of a query's result, with the target's types. */
  default List<Column> queryColumns(JobSpec job, TypeCatalog target) {
    return List.of();
  }

  /** The bytes, as stored, of a bounded input, if they are known. */
  default OptionalLong size() {
    return OptionalLong.empty();
  }

  /**
   * Names a place that a continuous job without state would read and that has been {@code read}
   * before. If that is not known, it names any that the job would read.
   */
  default Optional<String> firstRepeat(@Nullable Positions read) {
    return Optional.of("its " + type() + " source");
  }

  /**
   * Moves positions that the input no longer has to ones that it has, and gives warnings of what
   * going on from them loses.
   */
  default List<String> resumeAt(Positions read) {
    throw new SetupException("--from-target: a " + type() + " source records no positions");
  }

  /** What tells how far a continuous job is behind. The caller closes it. */
  default SourceEnds ends() {
    throw new UnsupportedOperationException("A " + type() + " source is always bounded");
  }

  /** Whether a second start without state begins at the records that the first began at. */
  default boolean startsAtFixedPlace() {
    return true;
  }
}
