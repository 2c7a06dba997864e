package dev.plumline.merge;

import static dev.plumline.db.Session.strings;

import dev.plumline.db.Server;
import dev.plumline.db.Session;
import dev.plumline.merge.sql.ScreenSql.CheckConstraint;
import dev.plumline.merge.sql.ScreenSql.ForeignKey;
import dev.plumline.merge.sql.ScreenSql.Unique;
import dev.plumline.schema.Table;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A table's constraints as the catalog has them now, in SQL over its unqualified columns. */
record Constraints(Session session, Server server, Table table) {
  /** The table, as {@code root}, and its partitions. */
  private static final String TREE =
      """
      WITH RECURSIVE tree (root, oid) AS (
        SELECT oid, oid FROM pg_class WHERE oid = ?::regclass
        UNION ALL SELECT root, inhrelid FROM pg_inherits, tree WHERE inhparent = tree.oid)
      """;

  /** Whether a trigger or a rule may change a row before its constraints are tested. */
  boolean rowsAreRewritten() throws SQLException {
    return session.exists(
        TREE
            + """
            SELECT 1 FROM tree JOIN pg_class c ON c.oid = tree.oid
            WHERE c.relhasrules OR EXISTS (SELECT 1 FROM pg_trigger WHERE tgrelid = c.oid AND tgtype::int & 3 = 3)""",
        table.sql());
  }

  /** Whether no trigger, rule or row security can keep an update from a row, or add one. */
  boolean updatesPlainly() throws SQLException {
    return !session.exists(
        TREE
            + """
            SELECT 1 FROM tree JOIN pg_class c ON c.oid = tree.oid
            WHERE c.relhasrules OR row_to_json(c)->>'relrowsecurity' = 'true'
               OR EXISTS (SELECT 1 FROM pg_trigger WHERE tgrelid = c.oid AND NOT tgisinternal)""",
        table.sql());
  }

  /** The clause that gives a value its column's collation, for the columns that have their own. */
  Map<String, String> collations() throws SQLException {
    return session.map(
        """
            SELECT a.attname, ' COLLATE ' || quote_ident(n.nspname) || '.' || quote_ident(c.collname)
            FROM pg_attribute a JOIN pg_collation c ON c.oid = a.attcollation JOIN pg_namespace n ON n.oid = c.collnamespace
            WHERE a.attrelid = ?::regclass AND c.collname <> 'default'""",
        row -> row.getString(1),
        row -> row.getString(2),
        table.sql());
  }

  /** All that a row can be tested for alone: NOT NULL and CHECK, of domains too, and partitions. */
  List<CheckConstraint> checks() throws SQLException {
    List<CheckConstraint> checks =
        new ArrayList<>(
            session.list(
                """
                WITH RECURSIVE typed (name, type, required) AS (
                  SELECT attname::text, atttypid, attnotnull FROM pg_attribute WHERE attrelid = ?::regclass AND attnum > 0 AND NOT attisdropped
                  UNION ALL SELECT name, typbasetype, typnotnull FROM typed JOIN pg_type t ON t.oid = type WHERE typtype = 'd')
                SELECT 'NOT (' || quote_ident(name) || ' IS NULL)', ARRAY[name] FROM typed WHERE required
                UNION ALL
                SELECT '(SELECT ' || pg_get_expr(conbin, 0) || ' FROM (SELECT ' || quote_ident(name) || ' AS value) v)', ARRAY[name]
                FROM typed JOIN pg_constraint ON contypid = type WHERE contype = 'c'
                UNION ALL
                SELECT pg_get_expr(conbin, conrelid), %s FROM pg_constraint WHERE conrelid = ?::regclass AND contype = 'c'"""
                    .formatted(names("conrelid", "conkey")),
                row -> new CheckConstraint(row.getString(1), strings(row, 2)),
                table.sql(),
                table.sql()));
    if (!table.partitionColumns().isEmpty()) {
      String inAny = "((" + String.join(") OR (", bounds()) + ")) IS TRUE";
      checks.add(new CheckConstraint(inAny, table.partitionColumns()));
    }
    return checks;
  }

  /** What each partition takes. Greenplum 6 keeps that as a CHECK that the root lacks. */
  private List<String> bounds() throws SQLException {
    String bound =
        server.version() >= 100000
            ? "pg_get_partition_constraintdef(tree.oid)"
            : """
              (SELECT string_agg(pg_get_expr(conbin, conrelid), ' AND ') FROM pg_constraint
               WHERE conrelid = tree.oid AND contype = 'c' AND conname NOT IN (SELECT conname FROM pg_constraint WHERE conrelid = root))""";
    return session.list(
        TREE
            + "SELECT coalesce(%s, 'true') FROM tree WHERE oid <> root AND NOT EXISTS (SELECT 1 FROM pg_inherits WHERE inhparent = tree.oid) UNION ALL SELECT 'false'"
                .formatted(bound),
        row -> row.getString(1),
        table.sql());
  }

  List<Unique> uniques() throws SQLException {
    return session.list(
        """
        SELECT ARRAY(SELECT pg_get_indexdef(indexrelid, k, false)
                     FROM generate_series(1, coalesce((row_to_json(i)->>'indnkeyatts')::int, indnatts)) k ORDER BY k),
               coalesce(pg_get_expr(indpred, indrelid), 'true')
        FROM pg_index i WHERE indrelid = ?::regclass AND indisunique AND indisvalid""",
        row -> new Unique(strings(row, 1), row.getString(2)),
        table.sql());
  }

  /** The keys by which its rows refer to others. */
  List<ForeignKey> parents() throws SQLException {
    return foreignKeys("conrelid = ?::regclass");
  }

  /** The keys by which the rows of other tables keep its rows from being deleted. */
  List<ForeignKey> children() throws SQLException {
    return foreignKeys(
        "confrelid = ?::regclass AND conrelid <> confrelid AND confdeltype IN ('a', 'r')");
  }

  /** Row security could hide a row that the database itself finds. */
  private List<ForeignKey> foreignKeys(String condition) throws SQLException {
    return session.list(
        """
        SELECT conrelid::regclass::text, %s, confrelid::regclass::text, %s FROM pg_constraint k
        WHERE contype = 'f' AND convalidated AND %s AND coalesce(row_to_json(k)->>'conparentid', '0') = '0'
          AND NOT EXISTS (SELECT 1 FROM pg_class c WHERE c.oid = confrelid AND row_to_json(c)->>'relrowsecurity' = 'true')"""
            .formatted(names("conrelid", "conkey"), names("confrelid", "confkey"), condition),
        row -> new ForeignKey(row.getString(1), strings(row, 2), row.getString(3), strings(row, 4)),
        table.sql());
  }

  /** The names of numbered columns, in their order. The whole row has the empty name. */
  private static String names(String relation, String numbers) {
    return "ARRAY(SELECT coalesce((SELECT attname::text FROM pg_attribute WHERE attrelid = %s AND attnum = %s[n]), '') FROM generate_subscripts(%2$s, 1) n ORDER BY n)"
        .formatted(relation, numbers);
  }
}
