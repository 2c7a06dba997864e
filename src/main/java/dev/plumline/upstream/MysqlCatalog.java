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

/**
 * The catalog of MySQL or MariaDB, which have databases and no schemas.
 *
 * @param maxwell whether the stream is Maxwell's, which has forms of its own for shapes and sets
 */
record MysqlCatalog(boolean maxwell) implements UpstreamCatalog {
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

  private static final String SET_AS_JSON =
      "IF(%1$s = '', '[]', CONCAT('[', REPLACE(JSON_QUOTE(%1$s), ',', '\",\"'), ']'))";

  /** Those of the URL's database, if it names one. */
  @Override
  public List<SourceTable> tables(Connection connection) throws SQLException {
    String sql = TABLES + "AND (database() IS NULL OR table_schema = database()) ORDER BY 1, 2";
    return query(connection, sql, MysqlCatalog::table);
  }

  @Override
  public List<SourceTable> tablesElsewhere(Connection connection) throws SQLException {
    return query(
        connection, TABLES + "AND table_schema <> database() ORDER BY 1, 2", MysqlCatalog::table);
  }

  @Override
  public List<SourceTable> named(Connection connection, String name) throws SQLException {
    String sql = TABLES + "AND CAST(lower(table_name) AS BINARY) = CAST(lower(?) AS BINARY)";
    return query(connection, sql, MysqlCatalog::table, name);
  }

  @Override
  public List<SourceTable> spelt(Connection connection, String database, String name)
      throws SQLException {
    // The catalog cannot even compare a character that takes four bytes.
    if ((database + name).codePoints().anyMatch(Character::isSupplementaryCodePoint)) {
      return List.of();
    }
    String sql = TABLES + "AND table_schema = ? AND table_name = ?";
    return query(connection, sql, MysqlCatalog::table, database, name);
  }

  private static SourceTable table(ResultSet row) throws SQLException {
    return new SourceTable("", row.getString(1), null, row.getString(2));
  }

  @Override
  public @Nullable UpstreamTable describe(Connection connection, SourceTable table)
      throws SQLException {
    String database = requireNonNull(table.database());
    String name = requireNonNull(table.table());
    List<Selected> columns = query(connection, COLUMNS, this::column, database, name);
    List<String> key = query(connection, KEY, row -> row.getString(1), database, name);
    return columns.isEmpty()
        ? null
        : UpstreamTable.of(table, columns, key, quoted(database) + "." + quoted(name));
  }

  private Selected column(ResultSet row) throws SQLException {
    String name = row.getString(1);
    DeclaredType type = DeclaredType.parse(row.getString(2));
    int digits = row.getInt(3);
    if (!row.wasNull()) {
      type = new DeclaredType(type.name(), digits, DeclaredType.NONE);
    }
    String target = TypeTable.MYSQL.typeOf(type);
    String sql = quoted(name);
    if (maxwell && "bytea".equals(target) && !type.name().matches(".*(binary|blob).*")) {
      target = "text";
      sql = "ST_AsText(" + sql + ")";
    } else if (maxwell && type.name().equals("set")) {
      sql = SET_AS_JSON.formatted(sql);
    }
    return new Selected(new SourceShape.Field(name, target, row.getString(4).equals("YES")), sql);
  }

  private static String quoted(String name) {
    return "`" + name.replace("`", "``") + "`";
  }
}
