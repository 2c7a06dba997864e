package dev.plumline.evolve;

import dev.plumline.config.TableSpec;
import dev.plumline.decode.Fitter;
import dev.plumline.decode.Sample;
import dev.plumline.evolve.Alteration.Kind;
import dev.plumline.evolve.DdlRunner.Fitted;
import dev.plumline.evolve.Fit.Evidence;
import dev.plumline.message.BadRecordException;
import dev.plumline.message.Envelope.Op;
import dev.plumline.message.JsonValue;
import dev.plumline.schema.Destination;
import dev.plumline.schema.FoundTables;
import dev.plumline.schema.FoundTables.Found;
import dev.plumline.schema.TableName;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one table wide enough for its rows, for one decoder. A row like an earlier one costs a
 * glance. Any other is judged against what is known of the table, and only one that needs DDL goes
 * to the database.
 */
final class TableFitter implements Fitter {
  private static final int MOST_TRIES = 4096;

  /** An alteration, whatever its exact statements. */
  private record Try(Kind kind, String field) {
    Try(Alteration alteration) {
      this(alteration.kind(), alteration.field());
    }
  }

  private final Evolver evolver;
  private final Destination destination;
  private final TableSpec entry;
  private final TableName table;
  private final Consumer<String> warn;
  private final boolean cdc;
  private final Descriptions descriptions;

  /** Since the last checkpoint or change of shape, each with its refusal if it met one. */
  private final Map<Try, Optional<String>> tried = new HashMap<>();

  private SeenRows seen;
  private boolean read;
  private @Nullable TableFacts facts;

  TableFitter(Evolver evolver, Destination destination, Consumer<String> warn) {
    this.evolver = evolver;
    this.destination = destination;
    this.warn = warn;
    entry = destination.entry();
    table = destination.table();
    cdc = evolver.plan.job().source().cdc();
    descriptions = new Descriptions(evolver);
    seen = new SeenRows(Findings.pointers(entry));
  }

  @Override
  public void reshaped() {
    read = false;
    tried.clear();
    seen = new SeenRows(Findings.pointers(entry));
    descriptions.unsettle();
  }

  @Override
  public void nextInterval() {
    tried.clear();
    descriptions.nextInterval();
  }

  @Override
  public boolean fit(Sample sample, List<Misfit> misfits) throws BadRecordException {
    JsonValue row = Findings.writtenRow(entry, sample);
    boolean whole = Findings.isWhole(sample, cdc);
    if (descriptions.isSettled(sample)
        && misfits.isEmpty()
        && (row == null || seen.covers(row, whole))) {
      return false;
    }
    // A row that cannot make its table must at least find one that another decoder has made.
    if (!read || (facts == null && row == null)) {
      facts =
          evolver
              .target
              .ask("Reading " + table.id(), session -> evolver.runner.facts(session, table))
              .orElse(null);
      read = true;
      if (facts != null) {
        return true;
      }
    }
    if (facts == null && evolver.full) {
      return false;
    }
    Findings findings = findings(sample, row, whole);
    if ((!misfits.isEmpty() || findings.exceedUpstream()) && descriptions.renew(sample)) {
      findings = findings(sample, row, whole);
    }
    Set<String> outgrown = evolver.outgrow(findings, misfits);
    Found made = facts == null ? toMake(sample) : null;
    if (facts == null && made == null) {
      return false;
    }
    Fit fit =
        findings.fit(table, made == null ? List.of() : made.key(), sample.origin().toString());
    Ddl needs = evolver.runner.needs(fit, facts);
    if (needs.alterations.stream().anyMatch(each -> !tried.containsKey(new Try(each)))) {
      run(fit, needs, made);
      return true;
    }
    if (needs.full) {
      warn.accept(Ddl.FULL);
    }
    if (needs.obstacle != null && sample.op() != Op.TRUNCATE) {
      throw new BadRecordException(needs.obstacle);
    }
    requireDone(needs, fit, given(findings, row), outgrown);
    if (facts != null) {
      descriptions.settle(sample);
      if (row != null) {
        seen.add(row, whole);
      }
    }
    return false;
  }

  private Findings findings(Sample sample, @Nullable JsonValue row, boolean whole)
      throws BadRecordException {
    var findings = new Findings(evolver.plan.job(), entry, descriptions.upstream(sample));
    findings.add(sample, row != null, whole);
    return findings;
  }

  /** The missing table, with its key. Null if it is not to be made for this row. */
  private @Nullable Found toMake(Sample sample) throws BadRecordException {
    if (!entry.creates()) {
      return null;
    }
    try {
      return evolver.toMake(destination, descriptions.upstream(sample), sample);
    } catch (BadRecordException e) {
      warn.accept(e.reason());
      throw e;
    }
  }

  private void run(Fit fit, Ddl needs, @Nullable Found made) {
    DdlRunner runner = evolver.runner;
    FoundTables list = new FoundTables(evolver.plan);
    Fitted fitted =
        evolver.target.ask(
            "Changing " + table.id(),
            session ->
                made == null
                    ? runner.alter(session, fit)
                    : runner.create(session, fit, inside -> list.add(inside, made)));
    if (tried.size() > MOST_TRIES) {
      tried.clear();
    }
    needs.alterations.forEach(each -> tried.put(new Try(each), Optional.empty()));
    fitted
        .refused()
        .forEach(refused -> tried.put(new Try(refused.alteration()), Optional.of(refused.text())));
    if (fitted.obstacle() != null) {
      tried.replaceAll((each, none) -> Optional.ofNullable(fitted.obstacle()));
    }
    fitted.problems().forEach(warn);
    evolver.full |= DdlRunner.NO_MORE_TABLES.equals(fitted.limit());
    read = false;
  }

  /** The fields and pointers for which the row has a value. */
  private Set<String> given(Findings findings, @Nullable JsonValue row) throws BadRecordException {
    Set<String> given = new HashSet<>();
    if (row != null) {
      for (JsonValue field = row.children(); field != null; field = field.next) {
        if (!field.isNull()) {
          given.add(findings.spelling(field.name));
        }
      }
      for (String pointer : Findings.pointers(entry)) {
        JsonValue value = Findings.at(row, pointer);
        if (value != null && !value.isNull()) {
          given.add(pointer);
        }
      }
    }
    return given;
  }

  /** Refuses a row that would lose or change a value for want of a refused alteration. */
  private void requireDone(Ddl needs, Fit fit, Set<String> given, Set<String> outgrown)
      throws BadRecordException {
    for (Alteration each : needs.alterations) {
      boolean needed =
          switch (each.kind()) {
            case CREATE -> true;
            case ADD -> given.contains(each.field());
            case WIDEN ->
                outgrown.contains(each.field())
                    || (fit.evidenceOf(each.field()) == Evidence.VALUE
                        && given.contains(each.field()));
            // The database itself refuses a row that needs it.
            case DROP_NOT_NULL -> false;
          };
      Optional<String> refusal = tried.getOrDefault(new Try(each), Optional.empty());
      if (needed && refusal.isPresent()) {
        throw new BadRecordException(refusal.get());
      }
    }
  }
}
