package dev.plumline.evolve;

import dev.plumline.change.JobFailure;
import dev.plumline.config.SetupException;
import dev.plumline.config.TableSpec;
import dev.plumline.db.Session;
import dev.plumline.decode.Fitter;
import dev.plumline.decode.Fitter.Misfit;
import dev.plumline.decode.Sample;
import dev.plumline.message.BadRecordException;
import dev.plumline.schema.Destination;
import dev.plumline.schema.FoundTables.Found;
import dev.plumline.schema.Plan;
import dev.plumline.schema.Planner;
import dev.plumline.schema.SourceShape;
import dev.plumline.schema.SourceTable;
import dev.plumline.upstream.Upstream;
import dev.plumline.upstream.UpstreamTable;
import dev.plumline.value.ColumnType;
import dev.plumline.value.Converter;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What the tables of one decoder share to evolve: the target, and upstream's catalog. */
public final class Evolver {
  /** Works on the target, and waits while that is away or busy. */
  public interface Asker {
    /** {@code doing} begins the sentence of a failure. */
    <T> T ask(String doing, Session.Work<T> work);
  }

  /**
   * A table keeps its source's name, in memory too, and a record's may be as long as the record.
   */
  private static final int LONGEST_NAME = 1000;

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

  private @Nullable Found keyed(Destination to, @Nullable SourceShape upstream, Sample row)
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

  /** A missing table with the key that it gets. Null if this row cannot tell. */
  @Nullable Found toMake(Destination to, @Nullable SourceShape upstream, Sample row)
      throws BadRecordException {
    TableSpec entry = to.entry();
    if (to.source().name().length() > LONGEST_NAME) {
      throw new BadRecordException(
          "the source table's name is longer than the limit of 1,000 characters, so no table is made for it");
    }
    if (entry.mode() != TableSpec.Mode.MERGE || !entry.key().isEmpty()) {
      return new Found(to.table(), to.source(), false, entry.key());
    }
    Found found = keyed(to, upstream, row);
    if (found != null && !found.tellsKey()) {
      throw new BadRecordException(Planner.NO_KEY);
    }
    return found;
  }

  /** Notes the values that call for a wider column, and gives their fields. */
  Set<String> outgrow(Findings findings, List<Misfit> misfits) throws BadRecordException {
    Set<String> fields = new HashSet<>();
    for (Misfit misfit : misfits) {
      if (!ValueTypes.isUnclear(misfit)) {
        boolean described = findings.isDescribed(misfit.field());
        findings.outgrow(
            misfit.field(),
            described ? null : ValueTypes.holding(misfit, this::exact, plan.job().source().cdc()));
        fields.add(findings.spelling(misfit.field()));
      }
    }
    return fields;
  }

  private Converter exact(ColumnType type) {
    Converter converter = plan.converter(type, plan.job().source().dateFormats());
    converter.setExact(true);
    return converter;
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
