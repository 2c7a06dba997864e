package dev.plumline.evolve;

import dev.plumline.change.Origin;
import dev.plumline.config.SetupException;
import dev.plumline.config.TableSpec;
import dev.plumline.db.Fault;
import dev.plumline.db.Session;
import dev.plumline.decode.Fitter;
import dev.plumline.decode.Sample;
import dev.plumline.decode.Shapes;
import dev.plumline.message.BadRecordException;
import dev.plumline.message.Envelope.Op;
import dev.plumline.schema.Destination;
import dev.plumline.schema.FoundTables.Found;
import dev.plumline.schema.Locator;
import dev.plumline.schema.Plan;
import dev.plumline.schema.SourceShape;
import dev.plumline.schema.SourceTable;
import dev.plumline.upstream.Upstream;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Stands in for the target while a decoder reads some records, and then tells the DDL that they
 * would bring about. It changes nothing.
 */
public final class Foresight implements Shapes {
  /**
   * What would become of one table.
   *
   * @param problems a sentence for each thing that could not be done
   */
  public record Foreseen(List<String> statements, List<String> problems) {}

  private record Subject(TableSpec entry, String table) {}

  /** All that has been seen for one entry's table. */
  private final class Gathered {
    final Destination to;
    final @Nullable SourceShape upstream;
    final Findings findings;
    @Nullable Found made;
    @Nullable String obstacle;

    Gathered(Destination to) {
      this.to = to;
      upstream = evolver.describe(to.source());
      findings = new Findings(plan.job(), to.entry(), upstream);
    }

    void add(Sample row, List<Fitter.Misfit> misfits) throws BadRecordException {
      if (findings.width() <= Ddl.MOST_COLUMNS) {
        boolean written = Findings.writtenRow(to.entry(), row) != null;
        findings.add(row, written, Findings.isWhole(row, plan.job().source().cdc()));
        evolver.outgrow(findings, misfits);
      }
      findKey(row);
    }

    void findKey(Sample row) {
      try {
        made = made == null ? evolver.toMake(to, upstream, row) : made;
      } catch (BadRecordException e) {
        obstacle = e.reason();
      }
    }

    Foreseen foresee() throws SQLException {
      if (made == null && !to.exists()) {
        return new Foreseen(List.of(), obstacle == null ? List.of() : List.of(obstacle));
      }
      List<String> key = made == null ? List.of() : made.key();
      DdlRunner.Fitted fitted = evolver.runner.foresee(session, findings.fit(to.table(), key, ""));
      return new Foreseen(fitted.statements(), fitted.problems());
    }
  }

  private final Plan plan;
  private final Session session;
  private final @Nullable Upstream upstream;
  private final Evolver evolver;
  private final Map<Subject, Gathered> gathered = new LinkedHashMap<>();

  /** The session must be in a transaction. */
  public Foresight(Plan plan, Session session, @Nullable Upstream upstream) {
    this.plan = plan;
    this.session = session;
    this.upstream = upstream;
    evolver = new Evolver(plan, this::ask, upstream);
  }

  @Override
  public SourceTable root(SourceTable source) {
    return upstream == null ? source : upstream.root(source);
  }

  @Override
  public Optional<Destination> locate(TableSpec entry, SourceTable source) {
    return ask(
        "Reading the target's catalog",
        own -> own.rehearse(inside -> new Locator(plan, inside).find(entry, source)));
  }

  @Override
  public @Nullable Fitter fitter(Destination destination, Consumer<String> warn) {
    Gathered table = gather(destination);
    return table == null
        ? null
        : (row, misfits) -> {
          table.add(row, misfits);
          return false;
        };
  }

  /** Adds a table of upstream, for which there may have been no record. */
  public void expect(Destination to) {
    Gathered table = gather(to);
    if (table != null) {
      table.findKey(new Sample(to.source(), new Origin("", 0), null, null, Op.INSERT, null));
    }
  }

  private @Nullable Gathered gather(Destination to) {
    Subject subject = new Subject(to.entry(), to.table().id());
    return to.entry().alters() && gathered.size() < DdlRunner.MOST_TABLES
        ? gathered.computeIfAbsent(subject, unused -> new Gathered(to))
        : gathered.get(subject);
  }

  /** By the ids of the tables that records or upstream have led to. */
  public Map<String, List<Foreseen>> foresee() throws SQLException {
    Map<String, List<Foreseen>> byTable = new TreeMap<>();
    for (Gathered table : gathered.values()) {
      byTable.computeIfAbsent(table.to.table().id(), id -> new ArrayList<>()).add(table.foresee());
    }
    return byTable;
  }

  private <T> T ask(String doing, Session.Work<T> work) {
    try {
      return work.run(session);
    } catch (SQLException e) {
      throw new SetupException(doing + " failed: " + Fault.describe(e), e);
    }
  }
}
