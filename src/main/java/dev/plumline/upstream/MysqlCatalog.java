package dev.plumline.upstream;

import static dev.plumline.upstream.UpstreamCatalog.query;
import static java.util.Objects.requireNonNull;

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

/** The catalog of MySQL or MariaDB, which have databases and no schemas. */
final class MysqlCatalog implements UpstreamCatalog {
  private static final String TABLES =
      """
      SELECT table_schema, table_name FROM information_schema.tables
      WHERE table_type IN ('BASE TABLE', 'SYSTEM VERSIONED')
        AND table_schema NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema')
      """;

  private static final String COLUMNS =
      """
      SELECT column_name, column_type, datetime_precision, is_nullable FROM information_schema.columns
      WHERE table_schema = ? AND table_name = ? ORDER BY ordinal_position""";

  private static final String KEY =
      """
      SELECT column_name FROM information_schema.statistics
      WHERE table_schema = ? AND table_name = ? AND index_name = 'PRIMARY' ORDER BY seq_in_index""";

  /** Those of the URL's database, if it names one. */
  @Override
  public List<SourceTable> tables(Connection connection) throws SQLException {
    String sql = TABLES + "AND (database() IS NULL OR table_schema = database()) ORDER BY 1, 2";
    return query(connection, sql, MysqlCatalog::table);
  }

  @Override
  public List<SourceTable> named(Connection connection, String name) throws SQLException {
    String sql = TABLES + "AND CAST(lower(table_name) AS BINARY) = CAST(lower(?) AS BINARY)";
    return query(connection, sql, MysqlCatalog::table, name);
  }

  private static SourceTable table(ResultSet row) throws SQLException {
    return new SourceTable("", row.getString(1), null, row.getString(2));
  }

  @Override
  public @Nullable UpstreamTable describe(Connection connection, SourceTable table)
      throws SQLException {
    String database = requireNonNull(table.database());
    String name = requireNonNull(table.table());
    List<Selected> columns = query(connection, COLUMNS, MysqlCatalog::column, database, name);
    List<String> key = query(connection, KEY, row -> row.getString(1), database, name);
    return columns.isEmpty()
        ? null
        : UpstreamTable.of(table, columns, key, quoted(database) + "." + quoted(name));
  }

  private static Selected column(ResultSet row) throws SQLException {
    String name = row.getString(1);
    DeclaredType type = DeclaredType.parse(row.getString(2));
    int digits = row.getInt(3);
    if (!row.wasNull()) {
      type = new DeclaredType(type.name(), digits, DeclaredType.NONE);
    }
    return new Selected(
        new SourceShape.Field(name, TypeTable.MYSQL.typeOf(type), row.getString(4).equals("YES")),
        quoted(name));
  }

  private static String quoted(String name) {
    return "`" + name.replace("`", "``") + "`";
  }
}
