package dev.plumline.upstream;

import static dev.plumline.upstream.UpstreamCatalog.query;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.plumline.db.Sql;
import dev.plumline.schema.SourceShape;
import dev.plumline.schema.SourceTable;
import dev.plumline.schema.types.DeclaredType;
import dev.plumline.schema.types.TypeTable;
import dev.plumline.upstream.UpstreamTable.Selected;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The catalog of PostgreSQL, or of Greenplum. */
final class PostgresCatalog implements UpstreamCatalog {
  private static final String TABLES =
      """
      SELECT current_database(), n.nspname, c.relname
      FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
      WHERE c.relkind IN ('r', 'p') AND n.nspname !~ '^(pg_|(information_schema|gp_toolkit)$)'
      """;

  private static final String OID =
      """
      (SELECT c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
       WHERE n.nspname = ?::name AND c.relname = ?::name)""";

  /** Each step looks through a domain or an array, and the last one has the element's base type. */
  private static final String COLUMNS =
      """
      WITH RECURSIVE step (number, name, required, type, modifier, is_array, depth) AS (
        SELECT attnum, attname, attnotnull, atttypid, atttypmod, false, 0
        FROM pg_attribute WHERE attrelid = %s AND attnum > 0 AND NOT attisdropped
        UNION ALL
        SELECT number, name, required, CASE typtype WHEN 'd' THEN typbasetype ELSE typelem END,
               greatest(modifier, typtypmod), is_array OR typtype <> 'd', depth + 1
        FROM step JOIN pg_type t ON t.oid = type
        WHERE typtype = 'd' OR (typelem <> 0 AND typlen = -1 AND typname ~ '^_'))
      SELECT DISTINCT ON (number) name, required, is_array, typname, typtype = 'b' OR nspname = 'pg_catalog',
             format_type(type, modifier), nspname
      FROM step JOIN pg_type t ON t.oid = type JOIN pg_namespace n ON n.oid = typnamespace
      ORDER BY number, depth DESC"""
          .formatted(OID);

  /** Without a primary key, a stream names rows by the index that is the replica identity. */
  private static final String KEY =
      """
      SELECT attname
      FROM (SELECT indrelid, indkey::int2[] AS numbers, indclass::oid[] AS classes FROM pg_index
            WHERE indrelid = %s AND (indisprimary OR indisreplident)
            ORDER BY indisprimary DESC LIMIT 1) i,
           generate_subscripts(classes, 1) place, pg_attribute
      WHERE attrelid = indrelid AND attnum = numbers[place] ORDER BY place"""
          .formatted(OID);

  /** A grant on columns does not cover {@code ctid}. */
  private static final String HAS_CTID =
      "SELECT 1 WHERE has_table_privilege(%s, 'SELECT')".formatted(OID);

  /** Greenplum's replicated tables have no {@code ctid}. */
  private static final String REPLICATED =
      "SELECT 1 FROM gp_distribution_policy WHERE policytype = 'r' AND localoid = " + OID;

  private static final String ANCESTORS =
      """
      WITH RECURSIVE line (id, depth) AS (
        SELECT %s, 0
        UNION ALL
        SELECT inhparent, depth + 1
        FROM line JOIN pg_class c ON c.oid = id JOIN pg_inherits ON inhrelid = id WHERE %s)
      SELECT current_database(), n.nspname, c.relname
      FROM line JOIN pg_class c ON c.oid = id JOIN pg_namespace n ON n.oid = c.relnamespace
      ORDER BY depth DESC""";

  /** The condition that the table {@code c} is a partition. */
  private final String isPartition;

  private final boolean greenplum;

  PostgresCatalog(Connection connection) throws SQLException {
    String sql =
        """
        SELECT CASE WHEN current_setting('server_version_num')::int >= 100000 THEN 'c.relispartition'
          WHEN EXISTS (SELECT 1 FROM pg_class WHERE relname = 'pg_partition_rule')
            THEN 'c.oid IN (SELECT parchildrelid FROM pg_partition_rule)'
          ELSE 'false' END""";
    isPartition = query(connection, sql, row -> row.getString(1)).get(0);
    greenplum =
        !query(
                connection,
                "SELECT 1 FROM pg_class WHERE relname = 'gp_distribution_policy'",
                row -> 1)
            .isEmpty();
  }

  @Override
  public List<SourceTable> tables(Connection connection) throws SQLException {
    String sql = TABLES + "AND NOT " + isPartition + " ORDER BY 2, 3";
    return query(connection, sql, PostgresCatalog::table);
  }

  @Override
  public List<SourceTable> named(Connection connection, String name) throws SQLException {
    String sql = TABLES + "AND lower(c.relname::text COLLATE \"C\") = lower(? COLLATE \"C\")";
    return query(connection, sql, PostgresCatalog::table, name);
  }

  @Override
  public List<SourceTable> spelt(Connection connection, String schema, String name)
      throws SQLException {
    return query(connection, TABLES + "AND c.oid = " + OID, PostgresCatalog::table, schema, name);
  }

  @Override
  public SourceTable root(Connection connection, SourceTable table) throws SQLException {
    String sql = ANCESTORS.formatted(OID, isPartition);
    List<SourceTable> line =
        query(connection, sql, PostgresCatalog::table, table.schema(), table.table());
    return line.isEmpty() ? table : line.get(0);
  }

  private static SourceTable table(ResultSet row) throws SQLException {
    return new SourceTable("", row.getString(1), row.getString(2), row.getString(3));
  }

  @Override
  public @Nullable UpstreamTable describe(Connection connection, SourceTable table)
      throws SQLException {
    String schema = requireNonNull(table.schema());
    String name = requireNonNull(table.table());
    List<Selected> columns = query(connection, COLUMNS, PostgresCatalog::column, schema, name);
    if (columns.isEmpty()) {
      return null;
    }
    List<String> key = query(connection, KEY, row -> row.getString(1), schema, name);
    // A child that only inherits is a table of its own in the stream.
    String children =
        "SELECT 1 FROM pg_inherits JOIN pg_class c ON c.oid = inhrelid WHERE inhparent = %s AND NOT %s LIMIT 1"
            .formatted(OID, isPartition);
    boolean only = !query(connection, children, row -> 1, schema, name).isEmpty();
    UpstreamTable described =
        UpstreamTable.of(table, columns, key, (only ? "ONLY " : "") + Sql.qualified(schema, name));
    boolean placed =
        !query(connection, HAS_CTID, row -> 1, schema, name).isEmpty()
            && (!greenplum || query(connection, REPLICATED, row -> 1, schema, name).isEmpty());
    return placed ? described.stampedBy("ctid") : described;
  }

  /** Any type that the table lacks has a text form. So has an enum, whatever its name. */
  private static Selected column(ResultSet row) throws SQLException {
    String name = row.getString(1);
    boolean array = row.getBoolean(3);
    String base = row.getBoolean(5) ? row.getString(4) : "text";
    DeclaredType written = DeclaredType.parse(row.getString(6));
    DeclaredType declared =
        new DeclaredType((array ? "_" : "") + base, written.length(), written.scale());
    String type =
        requireNonNullElse(TypeTable.POSTGRESQL.typeOf(declared), array ? "text[]" : "text");
    String sql = Sql.identifier(name);
    return new Selected(
        new SourceShape.Field(name, type, !row.getBoolean(2)),
        switch (base) {
          case "hstore", "geometry", "geography", "vector", "halfvec" -> sql + "::" + type;
          default -> sql;
        });
  }
}
