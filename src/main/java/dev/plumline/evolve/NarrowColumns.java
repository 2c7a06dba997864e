package dev.plumline.evolve;

import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.plumline.config.TableSpec.Evolve;
import dev.plumline.db.Session;
import dev.plumline.decode.Fitter.Misfit;
import dev.plumline.evolve.Alteration.Kind;
import dev.plumline.evolve.Fit.Evidence;
import dev.plumline.schema.SourceShape;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The columns of a table that the job would widen if a value of a described source did not fit. A
 * command that reads that source's rows tells it of such values.
 */
public final class NarrowColumns {
  private final Fit described;
  private final Set<String> fields;
  private final Set<String> outgrown = new HashSet<>();

  public NarrowColumns(DdlRunner runner, Session session, Fit described) throws SQLException {
    this.described = described;
    Set<String> all =
        described.shape().fields().stream().map(SourceShape.Field::name).collect(toSet());
    fields =
        !described.entry().evolve().contains(Evolve.WIDEN)
            ? Set.of()
            : runner
                .needs(
                    forMisfits(described, all),
                    runner.facts(session, described.table()).orElse(null))
                .alterations
                .stream()
                .filter(alteration -> alteration.kind() == Kind.WIDEN)
                .map(Alteration::field)
                .collect(toSet());
  }

  /** The fields that fill them. */
  public Set<String> fields() {
    return fields;
  }

  /** Hears of a value of one of those fields that its column cannot hold as it is. */
  public void note(Misfit misfit) {
    if (!ValueTypes.isUnclear(misfit)) {
      outgrown.add(misfit.field());
    }
  }

  /** What makes room for those values, if there were any. */
  public Optional<Fit> widening() {
    return outgrown.isEmpty() ? Optional.empty() : Optional.of(forMisfits(described, outgrown));
  }

  private static Fit forMisfits(Fit fit, Set<String> fields) {
    Map<String, Evidence> evidence =
        fields.stream().collect(toMap(field -> field, unused -> Evidence.MISFIT));
    return new Fit(fit.entry(), fit.table(), fit.shape(), Map.of(), evidence, fit.origin());
  }
}
