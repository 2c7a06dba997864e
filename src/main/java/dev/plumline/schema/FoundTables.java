package dev.plumline.schema;

import dev.plumline.db.Session;
import dev.plumline.db.Sql;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The work schema's list of the tables that a job came to through its records. It keeps what the
 * target's catalog cannot tell a later start: whose table it is, and by which key it is merged.
 */
public record FoundTables(Plan plan) {
  public static final String TABLE = "found_tables";

  /**
   * A table, and the first source table that reached it.
   *
   * @param key empty if it is not merged
   */
  public record Found(TableName table, SourceTable source, boolean keyless, List<String> key) {
    /** Whether it says how to merge the table, which it does not if that was appended to. */
    public boolean tellsKey() {
      return keyless || !key.isEmpty();
    }
  }

  private TableName name() {
    return new TableName(plan.job().target().workSchema(), TABLE);
  }

  /** All of the job's, in the order in which they were found. */
  public List<Found> all(Session session) throws SQLException {
    return read(session, "true");
  }

  /** The ids of the tables that the last continuous run began with, however it came to them. */
  List<String> ofLastRun(Session session) throws SQLException {
    TableName jobs = new TableName(plan.job().target().workSchema(), "jobs");
    if (plan.bounded() || new Catalog(session, plan.server()).oid(jobs).isEmpty()) {
      return List.of();
    }
    return session
        .first(
            "SELECT tables FROM " + jobs.sql() + " WHERE job = ? ORDER BY submitted DESC LIMIT 1",
            row -> Session.strings(row, 1),
            plan.job().name())
        .orElse(List.of());
  }

  List<Found> among(Session session, List<TableName> names) throws SQLException {
    List<String> literals = names.stream().map(name -> Sql.literal(name.name())).toList();
    return read(session, "name IN (" + String.join(", ", literals) + ")").stream()
        .filter(found -> names.contains(found.table()))
        .toList();
  }

  /** Rows are only ever added, so the latest of a table counts. */
  private List<Found> read(Session session, String condition) throws SQLException {
    Map<TableName, Found> latest = new LinkedHashMap<>();
    if (new Catalog(session, plan.server()).oid(name()).isPresent()) {
      session.each(
          "SELECT schema, name, source, keyless, key FROM %s WHERE job = %s AND %s ORDER BY found_at"
              .formatted(name().sql(), Sql.literal(plan.job().name()), condition),
          0,
          row -> {
            TableName table = new TableName(row.getString(1), row.getString(2));
            @Nullable String[] parts = (String[]) row.getArray(3).getArray();
            var source =
                new SourceTable(Objects.requireNonNull(parts[0]), parts[1], parts[2], parts[3]);
            latest.put(table, new Found(table, source, row.getBoolean(4), Session.strings(row, 5)));
          });
    }
    return List.copyOf(latest.values());
  }

  /** What is noted of a table, if anything. */
  public @Nullable Found of(Session session, TableName table) throws SQLException {
    return among(session, List.of(table)).stream().findFirst().orElse(null);
  }

  /** Notes a feed that has a source. */
  public void add(Session session, Feed feed) throws SQLException {
    Target target = feed.target();
    SourceTable source = Objects.requireNonNull(feed.source());
    add(
        session,
        new Found(target.table().qualified(), source, target.keyless(), target.keyNames()));
  }

  /** Notes a table, in place of all that was noted of it. */
  public void add(Session session, Found found) throws SQLException {
    SourceTable source = found.source();
    session.update(
        "INSERT INTO " + name().sql() + " VALUES (?, ?, ?, ?, ?, ?, clock_timestamp())",
        plan.job().name(),
        found.table().schema(),
        found.table().name(),
        Stream.of(source.topic(), source.database(), source.schema(), source.table())
            .map(part -> part == null ? null : part.replace('\0', '_'))
            .toArray(String[]::new),
        found.keyless(),
        found.key().toArray(String[]::new));
  }
}
