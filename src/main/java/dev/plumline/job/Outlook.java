package dev.plumline.job;

import dev.plumline.change.JobFailure;
import dev.plumline.config.TableSpec;
import dev.plumline.db.Session;
import dev.plumline.decode.Decoder;
import dev.plumline.evolve.Foresight;
import dev.plumline.evolve.Foresight.Foreseen;
import dev.plumline.message.Message;
import dev.plumline.schema.Catalog;
import dev.plumline.schema.NameTemplate;
import dev.plumline.schema.Plan;
import dev.plumline.schema.Table;
import dev.plumline.schema.Target;
import dev.plumline.source.Connector;
import dev.plumline.upstream.Upstream;
import dev.plumline.verify.UpstreamRoutes;
import java.sql.SQLException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * What a check can tell of the tables that records will shape.
 *
 * @param evolves whether any entry may run DDL
 * @param ddl by table
 * @param keyLater the tables that have no key until their source tells it
 */
record Outlook(boolean evolves, Map<String, List<Foreseen>> ddl, Set<String> keyLater) {
  /** The session must be in a transaction. */
  static Outlook of(Plan plan, Session session) throws SQLException {
    boolean evolves = plan.job().tables().stream().anyMatch(TableSpec::alters);
    return new Outlook(
        evolves, evolves ? foresee(plan, session) : Map.of(), keyLater(plan, session));
  }

  private static Map<String, List<Foreseen>> foresee(Plan plan, Session session)
      throws SQLException {
    try (Upstream upstream = plan.job().upstream() == null ? null : Upstream.open(plan.job())) {
      Foresight foresight = new Foresight(plan, session, upstream);
      Decoder decoder = new Decoder(plan, foresight, new Decoder.Subtask(0, 1));
      Connector.of(plan.job()).sample(plan, record -> feed(decoder, record));
      if (upstream != null) {
        UpstreamRoutes.of(plan, session, upstream).forEach(foresight::expect);
      }
      return foresight.foresee();
    }
  }

  private static void feed(Decoder decoder, Message record) {
    try {
      decoder.decode(record, event -> {});
    } catch (JobFailure e) {
      // Under unknown-fields: fail, a field whose column is foreseen is still unknown here.
      if (e.getCause() != null) {
        throw e;
      }
    }
  }

  private static Set<String> keyLater(Plan plan, Session session) throws SQLException {
    Catalog catalog = new Catalog(session, plan.server());
    Set<String> ids = new TreeSet<>();
    for (TableSpec entry : plan.job().tables()) {
      if (entry.mode() == TableSpec.Mode.MERGE
          && entry.key().isEmpty()
          && plan.leavesKeyToRecords(entry)) {
        List<Table> tables =
            entry.wildcard()
                ? catalog.tablesOf(NameTemplate.of(entry.name()).schema())
                : entry.template()
                    ? List.of()
                    : session.rehearse(unused -> catalog.table(entry.name())).stream().toList();
        tables.forEach(table -> ids.add(table.id()));
      }
    }
    plan.targets().stream().map(Target::id).forEach(ids::remove);
    return ids;
  }

  Stream<String> tables() {
    return Stream.concat(ddl.keySet().stream(), keyLater.stream());
  }

  /** For the end of the report, about the chosen tables. */
  String text(Predicate<String> chosen) {
    StringBuilder text = new StringBuilder();
    keyLater.stream()
        .filter(chosen)
        .forEach(
            id ->
                text.append(
                    "\n"
                        + id
                        + " has no primary key, and takes its source's key with its first record."));
    text.append(text.isEmpty() ? "" : "\n");
    Set<String> lines = new LinkedHashSet<>();
    ddl.forEach(
        (id, all) -> {
          for (Foreseen each : chosen.test(id) ? all : List.<Foreseen>of()) {
            each.statements().forEach(statement -> lines.add(statement + ";"));
            each.problems().forEach(problem -> lines.add("Warning: " + id + ": " + problem));
          }
        });
    if (evolves) {
      text.append(lines.isEmpty() ? "\nNo DDL is foreseen.\n" : "\nDDL that is foreseen\n");
      lines.forEach(line -> text.append(line.indent(2)));
    }
    return text.toString();
  }
}
