package dev.plumline.evolve;

import dev.plumline.change.JobFailure;
import dev.plumline.config.SetupException;
import dev.plumline.db.Session;
import dev.plumline.decode.Fitter;
import dev.plumline.decode.Sample;
import dev.plumline.message.BadRecordException;
import dev.plumline.schema.Destination;
import dev.plumline.schema.Plan;
import dev.plumline.schema.SourceShape;
import dev.plumline.schema.SourceTable;
import dev.plumline.upstream.Upstream;
import dev.plumline.upstream.UpstreamTable;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What the tables of one decoder share to evolve: the target, and upstream's catalog. */
public final class Evolver {
  /** Works on the target, and waits while that is away or busy. */
  public interface Asker {
    /** {@code doing} begins the sentence of a failure. */
    <T> T ask(String doing, Session.Work<T> work);
  }

  final Plan plan;
  final Asker target;
  final DdlRunner runner;

  /** Whether the job has made as many tables as it may. */
  boolean full;

  private final @Nullable Upstream upstream;

  public Evolver(Plan plan, Asker target, @Nullable Upstream upstream) {
    this.plan = plan;
    this.target = target;
    this.upstream = upstream;
    runner = new DdlRunner(plan.job(), plan.server());
  }

  /** Null if the destination's entry allows no DDL. */
  public @Nullable Fitter fitter(Destination destination, Consumer<String> warn) {
    return destination.entry().alters() ? new TableFitter(this, destination, warn) : null;
  }

  /** The fields of a record's key: upstream's, else its message's, else none. */
  public List<String> key(Sample row) throws BadRecordException {
    return key(describe(row.source()), row);
  }

  static List<String> key(@Nullable SourceShape upstream, Sample row) throws BadRecordException {
    return upstream != null && !upstream.key().isEmpty() ? upstream.key() : row.keyFields();
  }

  /** Null without {@code upstream}, or if that lacks the table. */
  @Nullable SourceShape describe(SourceTable source) {
    try {
      UpstreamTable table = upstream == null ? null : upstream.describe(source);
      return table == null ? null : table.shape();
    } catch (SetupException | IllegalStateException e) {
      // Anything else would be blamed on the record.
      throw new JobFailure(String.valueOf(e.getMessage()), e);
    }
  }
}
