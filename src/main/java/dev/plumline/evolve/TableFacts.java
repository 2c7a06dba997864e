package dev.plumline.evolve;

import dev.plumline.db.Session;
import dev.plumline.ledger.DdlLog;
import dev.plumline.schema.TableName;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What DDL must know of a table as it stands.
 *
 * @param alterable false for a view or a foreign table
 * @param indexes on Greenplum, which changes no column's type under an index; else none
 * @param distribution the columns that Greenplum hashes
 */
record TableFacts(
    boolean alterable,
    List<Attribute> columns,
    List<Dependent> indexes,
    List<String> distribution) {

  /**
   * A column.
   *
   * @param type with a domain looked through
   * @param filled whether the database gives it a value where a new row has none
   * @param madeFor the {@link DdlLog#mark} of the field for which a job made it, if one did
   */
  record Attribute(
      String name,
      String type,
      boolean notNull,
      boolean filled,
      boolean generated,
      boolean primary,
      @Nullable Long madeFor) {}

  /** An index or its constraint, and the statements that remove it and bring it back. */
  record Dependent(List<String> columns, String drop, String create) {}

  /**
   * Empty if there is no such table.
   *
   * @param placement whether to read its indexes and distribution, which takes Greenplum
   */
  static Optional<TableFacts> read(Session session, DdlLog log, TableName table, boolean placement)
      throws SQLException {
    return session.first(
        """
        SELECT c.oid, c.relkind IN ('r', 'p') FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
        WHERE n.nspname = ?::name AND c.relname = ?::name AND c.relkind IN ('r', 'p', 'v', 'f')""",
        row -> {
          long oid = row.getLong(1);
          return new TableFacts(
              row.getBoolean(2),
              columns(session, oid, log.madeColumns(session, table.id())),
              placement ? indexes(session, oid, table) : List.of(),
              placement ? distribution(session, oid) : List.of());
        },
        table.schema(),
        table.name());
  }

  private static List<Attribute> columns(Session session, long oid, Map<String, Long> made)
      throws SQLException {
    return session.list(
        """
        SELECT a.attname,
               CASE t.typtype WHEN 'd' THEN format_type(t.typbasetype, t.typtypmod) ELSE format_type(t.oid, a.atttypmod) END,
               a.attnotnull,
               a.atthasdef OR t.typdefault IS NOT NULL OR coalesce(row_to_json(a)->>'attidentity', '') <> '',
               coalesce(row_to_json(a)->>'attgenerated', '') <> '',
               EXISTS (SELECT 1 FROM pg_index i WHERE i.indrelid = a.attrelid AND i.indisprimary AND a.attnum = ANY (i.indkey))
        FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid
        WHERE a.attrelid = ?::oid AND a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attnum""",
        row ->
            new Attribute(
                row.getString(1),
                row.getString(2),
                row.getBoolean(3),
                row.getBoolean(4),
                row.getBoolean(5),
                row.getBoolean(6),
                made.get(row.getString(1))),
        oid);
  }

  private static List<Dependent> indexes(Session session, long oid, TableName table)
      throws SQLException {
    return session.list(
        """
        SELECT ARRAY(SELECT a.attname::text FROM pg_attribute a
                     WHERE a.attrelid = i.indrelid AND (a.attnum = ANY (i.indkey) OR a.attnum IN (
                       SELECT refobjsubid FROM pg_depend WHERE objid = i.indexrelid AND refobjid = i.indrelid))),
               quote_ident(k.conname), pg_get_constraintdef(k.oid), i.indexrelid::regclass::text, pg_get_indexdef(i.indexrelid)
        FROM pg_index i LEFT JOIN pg_constraint k ON k.conrelid = i.indrelid AND k.conindid = i.indexrelid AND k.contype IN ('p', 'u', 'x')
        WHERE i.indrelid = ?::oid ORDER BY i.indexrelid""",
        row -> {
          List<String> columns = Session.strings(row, 1);
          String constraint = row.getString(2);
          String alter = "ALTER TABLE " + table.sql();
          return constraint == null
              ? new Dependent(
                  columns,
                  "DROP INDEX " + row.getString(4),
                  row.getString(5).replaceFirst(" ON ONLY ", " ON "))
              : new Dependent(
                  columns,
                  alter + " DROP CONSTRAINT " + constraint,
                  alter + " ADD CONSTRAINT " + constraint + " " + row.getString(3));
        },
        oid);
  }

  private static List<String> distribution(Session session, long oid) throws SQLException {
    return session.list(
        """
        SELECT a.attname FROM gp_distribution_policy p, generate_subscripts(p.distkey::int2[], 1) k, pg_attribute a
        WHERE p.localoid = ?::oid AND a.attrelid = p.localoid AND a.attnum = p.distkey[k] ORDER BY k""",
        row -> row.getString(1),
        oid);
  }
}
