package dev.plumline.evolve;

import dev.plumline.change.JobFailure;
import dev.plumline.config.SetupException;
import dev.plumline.config.TableSpec;
import dev.plumline.db.Session;
import dev.plumline.decode.Fitter;
import dev.plumline.decode.Sample;
import dev.plumline.message.BadRecordException;
import dev.plumline.schema.Destination;
import dev.plumline.schema.FoundTables.Found;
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

  /**
   * A table under the key that its source has: upstream's, else the message's. Null if this row
   * cannot tell that there is none.
   */
  public @Nullable Found keyed(Destination to, Sample row) throws BadRecordException {
    return keyed(to, describe(row.source()), row);
  }

  @Nullable Found keyed(Destination to, @Nullable SourceShape upstream, Sample row)
      throws BadRecordException {
    TableSpec entry = to.entry();
    List<String> fields =
        upstream != null && !upstream.key().isEmpty() ? upstream.key() : row.keyFields();
    if (fields.isEmpty()
        && upstream == null
        && !row.showsKey()
        && plan.job().source().namesKeys()) {
      return null;
    }
    List<String> key = fields.stream().map(entry::columnOf).toList();
    return new Found(to.table(), to.source(), key.isEmpty() && plan.mayLackKey(entry), key);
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
