package dev.plumline.verify;

import dev.plumline.config.SetupException;
import dev.plumline.config.TableSpec;
import dev.plumline.config.TableSpec.Evolve;
import dev.plumline.config.TableSpec.Mode;
import dev.plumline.db.Session;
import dev.plumline.decode.RowDecoder;
import dev.plumline.evolve.DdlRunner;
import dev.plumline.evolve.Fit;
import dev.plumline.evolve.NarrowColumns;
import dev.plumline.message.BadRecordException;
import dev.plumline.schema.Catalog;
import dev.plumline.schema.Column;
import dev.plumline.schema.Feed;
import dev.plumline.schema.FeedPlanner;
import dev.plumline.schema.FoundTables;
import dev.plumline.schema.Names;
import dev.plumline.schema.Plan;
import dev.plumline.schema.RowRules;
import dev.plumline.schema.Table;
import dev.plumline.schema.Target;
import dev.plumline.upstream.SourceDatabase;
import dev.plumline.upstream.Upstream;
import dev.plumline.upstream.UpstreamTable;
import dev.plumline.verify.Finding.Verdict;
import dev.plumline.verify.Mirror.Part;
import dev.plumline.verify.Mirror.Source;
import dev.plumline.verify.Pairings.Origin;
import dev.plumline.verify.Pairings.Pairing;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Works out what can be compared of a table, and how. */
record Mirrors(Plan plan, Session session, Upstream upstream) {
  /** The facts that a row of upstream has too. */
  private static final Set<String> KNOWN_FACTS = Set.of("$database", "$schema", "$table");

  /** A table whose rows cannot be compared. */
  static final class Incomparable extends Exception {
    private static final long serialVersionUID = 1L;

    final Verdict verdict;

    Incomparable(Verdict verdict, String why) {
      super(why);
      this.verdict = verdict;
    }
  }

  Mirror of(int number, Pairing pairing) throws SQLException, Incomparable {
    for (TableSpec entry : pairing.entries().keySet()) {
      if (!entry.mirrors()) {
        throw unjudged(
            entry.mode() == Mode.EXPORT
                ? "it is only exported"
                : "it is appended to, so it holds its source's changes, and not its rows");
      }
    }
    if (pairing.sourceNames().isEmpty()) {
      throw unjudged(
          "no table of upstream goes to it; if one should, let from match that table's name");
    }
    Table table =
        new Catalog(session, plan.server())
            .table(pairing.table())
            .orElseThrow(() -> absent(pairing));
    try {
      return of(number, pairing, table);
    } catch (SetupException e) {
      throw new Incomparable(Verdict.FAILED, String.valueOf(e.getMessage()));
    } catch (BadRecordException e) {
      throw new Incomparable(Verdict.FAILED, e.reason());
    }
  }

  private static Incomparable unjudged(String why) {
    return new Incomparable(Verdict.UNJUDGED, why);
  }

  private static Incomparable absent(Pairing pairing) {
    boolean creates = pairing.entries().keySet().stream().anyMatch(TableSpec::creates);
    return new Incomparable(
        Verdict.ABSENT,
        "the target lacks this table; "
            + (creates ? "sync makes it" : "create it, or let evolve do so, and run sync"));
  }

  private Mirror of(int number, Pairing pairing, Table table)
      throws SQLException, Incomparable, BadRecordException {
    List<Part> parts = new ArrayList<>();
    List<String> notes = new ArrayList<>();
    boolean lacksColumns = false;
    for (var entry : pairing.entries().entrySet()) {
      if (entry.getValue().isEmpty()) {
        throw unjudged("no table of upstream goes to its entry from " + entry.getKey().from());
      }
      Map<Origin, UpstreamTable> described = describe(entry.getValue());
      Feed feed = feed(entry.getKey(), table, described.values().iterator().next());
      Part part = part(feed, described);
      parts.add(part);
      lacksColumns |= noteUncompared(feed, part, notes);
    }
    Target target = target(table, parts);
    return new Mirror(number, plan, target, parts, lacksColumns, notes);
  }

  private Map<Origin, UpstreamTable> describe(List<Origin> origins) throws Incomparable {
    Map<Origin, UpstreamTable> described = new LinkedHashMap<>();
    for (Origin origin : origins) {
      UpstreamTable table = upstream.describe(origin.table());
      if (table == null) {
        throw new Incomparable(
            Verdict.FAILED,
            origin.table().name() + " is gone, or upstream.username may not read it");
      }
      described.put(origin, table);
    }
    return described;
  }

  /** Its key is the one that the job has chosen, or would. */
  Feed feed(TableSpec entry, Table table, UpstreamTable source) throws SQLException {
    FoundTables.Found found = new FoundTables(plan).of(session, table.qualified());
    FeedPlanner planner = new FeedPlanner(entry, table, false);
    return found == null
        ? planner.plan(
            source.shape().key().stream().map(entry::columnOf).toList(), entry.template())
        : planner.plan(found.key(), found.keyless());
  }

  private Part part(Feed feed, Map<Origin, UpstreamTable> described)
      throws SQLException, Incomparable, BadRecordException {
    boolean mysql = upstream.database().engine() == SourceDatabase.Engine.MYSQL;
    List<Column> key = feed.target().keyColumns();
    List<Source> sources = new ArrayList<>();
    for (var each : described.entrySet()) {
      UpstreamTable table = each.getValue();
      Fit fit = Fitting.toUpstream(feed.spec(), feed.target().table().qualified(), table);
      var narrow = new NarrowColumns(new DdlRunner(plan.job(), plan.server()), session, fit);
      RowDecoder decoder =
          new RowDecoder(
              plan,
              feed,
              each.getKey().records(),
              table.shape(),
              mysql,
              narrow.fields(),
              narrow::note);
      for (Column column : key) {
        String field = feed.fields().getOrDefault(column.name(), column.name());
        boolean topic = field.equals("$topic") && !each.getKey().records().topic().isEmpty();
        if (decoder.fieldOf(column) < 0 && !KNOWN_FACTS.contains(field) && !topic) {
          throw unjudged("%s has no %s, which the key needs".formatted(table.name().name(), field));
        }
      }
      if (decoder.needed().isEmpty()) {
        throw unjudged("no column of %s is one of its own".formatted(table.name().name()));
      }
      sources.add(new Source(table, decoder, narrow));
    }
    Predicate<Column> fromField =
        column -> sources.stream().anyMatch(source -> source.decoder().fieldOf(column) >= 0);
    List<Column> given =
        feed.target().tableColumns().stream()
            .filter(
                column ->
                    sources.stream().anyMatch(source -> source.decoder().placeOf(column) >= 0))
            .toList();
    List<Column> compared =
        given.stream().filter(fromField).filter(column -> !key.contains(column)).toList();
    return new Part(feed.target(), sources, given, compared);
  }

  /** Names the columns that only one side has. Says whether the table should have any of them. */
  private static boolean noteUncompared(Feed feed, Part part, List<String> notes) {
    TableSpec entry = feed.spec();
    List<String> unknown =
        part.sources().stream()
            .flatMap(source -> source.decoder().unknown().stream())
            .filter(name -> entry.columns().isEmpty() || Names.indexOf(entry.columns(), name) >= 0)
            .distinct()
            .toList();
    boolean lacks = !unknown.isEmpty() && entry.evolve().contains(Evolve.ADD);
    if (lacks) {
      notes.add(
          "the target lacks the columns " + String.join(", ", unknown) + ", which evolve adds");
    } else if (!unknown.isEmpty() && entry.unknownFields() != TableSpec.UnknownFields.IGNORE) {
      notes.add("not compared, since the target lacks them: " + String.join(", ", unknown));
    }
    List<String> unfed =
        feed.target().tableColumns().stream()
            .filter(
                column -> !part.given().contains(column) && part.mark().noneMatch(column::equals))
            .map(Column::name)
            .toList();
    if (!unfed.isEmpty()) {
      notes.add("not compared, since upstream lacks them: " + String.join(", ", unfed));
    }
    boolean unmarkable = entry.markColumn() != null && part.mark().findAny().isEmpty();
    if (unmarkable) {
      notes.add("the target lacks the mark column " + entry.markColumn());
    }
    return lacks || unmarkable;
  }

  /**
   * The table with the columns that upstream fills, and the marks. Any other keeps its value, or
   * gets its default.
   */
  private static Target target(Table table, List<Part> parts) {
    Target first = parts.get(0).entry();
    List<Column> columns =
        parts.stream()
            .flatMap(part -> Stream.concat(part.given().stream(), part.mark()))
            .distinct()
            .toList();
    Map<String, String> computed = new LinkedHashMap<>();
    parts.forEach(part -> computed.putAll(part.entry().computed()));
    List<Integer> key = first.keyColumns().stream().map(columns::indexOf).toList();
    return new Target(table, first.mode(), columns, key, computed, Map.of(), false, RowRules.PLAIN);
  }
}
