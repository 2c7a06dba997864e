package dev.plumline.schema;

import static java.util.stream.Collectors.groupingBy;

import dev.plumline.config.JobSpec;
import dev.plumline.config.TableSpec;
import dev.plumline.config.TableSpec.Share;
import dev.plumline.db.Session;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Numbers the entries of each table. State is stored by that number, so an entry must keep it when
 * others are added, removed or moved. The work schema lists the entries that the job has run with,
 * and each of today's takes the number of the one that it is most like.
 */
public record Shares(Plan plan) {
  public static final String TABLE = "entries";

  private record Noted(String table, int number, @Nullable String from, List<String> columns) {}

  /** How alike an entry, by its place among its table's, and a noted one are. */
  private record Likeness(int entry, int number, boolean sameFrom, long sameColumns) {
    int signs() {
      return (sameFrom ? 1 : 0) + Long.signum(sameColumns);
    }
  }

  /** The job, with each entry's {@link Share}. */
  JobSpec assign(Session session) throws SQLException {
    Map<String, List<Noted>> noted = read(session).stream().collect(groupingBy(Noted::table));
    IdentityHashMap<TableSpec, TableSpec> shared = new IdentityHashMap<>();
    for (var table : byTable().entrySet()) {
      List<TableSpec> entries = table.getValue();
      int[] numbers = numbers(entries, noted.getOrDefault(table.getKey(), List.of()));
      for (int i = 0; i < numbers.length; i++) {
        TableSpec entry = entries.get(i).with(new Share(numbers[i], others(entries, i)));
        new SharedTable(table.getKey(), entry, String::strip).requireMerged();
        shared.put(entries.get(i), entry);
      }
    }
    return plan.job()
        .withTables(plan.job().tables().stream().map(it -> shared.getOrDefault(it, it)).toList());
  }

  /** The entries that are no templates, by their table's id. */
  Map<String, List<TableSpec>> byTable() {
    return named().stream().collect(groupingBy(this::tableOf));
  }

  private List<TableSpec> named() {
    return plan.job().tables().stream().filter(entry -> !entry.template()).toList();
  }

  private String tableOf(TableSpec entry) {
    NameTemplate name = NameTemplate.of(entry.name());
    return new TableName(
            name.schema().isEmpty() ? plan.defaultSchema() : name.schema(), name.table())
        .id();
  }

  private static List<TableSpec> others(List<TableSpec> entries, int own) {
    return IntStream.range(0, entries.size())
        .filter(i -> i != own)
        .mapToObj(i -> entries.get(i).with(Share.ALONE))
        .toList();
  }

  /** An entry that is like none gets a number that none has had, unless it is alone. */
  private static int[] numbers(List<TableSpec> entries, List<Noted> noted) {
    int[] numbers = new int[entries.size()];
    Arrays.fill(numbers, -1);
    for (Likeness pair : likeliestFirst(entries, noted)) {
      if (numbers[pair.entry()] < 0 && IntStream.of(numbers).noneMatch(n -> n == pair.number())) {
        numbers[pair.entry()] = pair.number();
      }
    }
    int next =
        entries.size() == 1 ? 0 : noted.stream().mapToInt(Noted::number).max().orElse(-1) + 1;
    for (int i = 0; i < numbers.length; i++) {
      numbers[i] = numbers[i] < 0 ? next++ : numbers[i];
    }
    return numbers;
  }

  private static List<Likeness> likeliestFirst(List<TableSpec> entries, List<Noted> noted) {
    List<Likeness> pairs = new ArrayList<>();
    for (int i = 0; i < entries.size(); i++) {
      // The key is in every entry, and says nothing.
      List<String> own = new ArrayList<>(entries.get(i).columns());
      others(entries, i).forEach(other -> own.removeAll(other.columns()));
      for (Noted was : noted) {
        boolean sameFrom = Objects.equals(was.from(), entries.get(i).from());
        long same = own.stream().filter(was.columns()::contains).count();
        pairs.add(new Likeness(i, was.number(), sameFrom, same));
      }
    }
    return pairs.stream()
        .filter(pair -> pair.signs() > 0)
        .sorted(
            Comparator.comparingInt(Likeness::signs)
                .thenComparingLong(Likeness::sameColumns)
                .reversed())
        .toList();
  }

  private TableName name() {
    return new TableName(plan.job().target().workSchema(), TABLE);
  }

  /** Rows are only ever added. This gives the latest of each number, the latest first. */
  private List<Noted> read(Session session) throws SQLException {
    return new Catalog(session, plan.server()).oid(name()).isEmpty()
        ? List.of()
        : session.list(
            """
            SELECT table_name, number, source, columns FROM (
              SELECT DISTINCT ON (table_name, number) * FROM %s WHERE job = ?
              ORDER BY table_name, number, noted_at DESC) e
            ORDER BY noted_at DESC"""
                .formatted(name().sql()),
            row ->
                new Noted(
                    row.getString(1), row.getInt(2), row.getString(3), Session.strings(row, 4)),
            plan.job().name());
  }

  /** Lists the plan's entries for later starts, unless they leave nothing that goes by number. */
  public void note(Session session) throws SQLException {
    List<Noted> known = read(session);
    for (TableSpec entry : named()) {
      var now = new Noted(tableOf(entry), entry.share().number(), entry.from(), entry.columns());
      boolean matters =
          entry.share().withOthers() || (entry.mode() == TableSpec.Mode.MERGE && !plan.bounded());
      if (matters && !known.contains(now)) {
        session.update(
            "INSERT INTO " + name().sql() + " VALUES (?, ?, ?, ?, ?, clock_timestamp())",
            plan.job().name(),
            now.table(),
            now.number(),
            now.from(),
            now.columns().toArray(String[]::new));
      }
    }
  }
}
