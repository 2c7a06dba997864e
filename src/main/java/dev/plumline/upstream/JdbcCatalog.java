package dev.plumline.upstream;

import static dev.plumline.upstream.UpstreamCatalog.rows;
import static java.util.Objects.requireNonNull;

import dev.plumline.db.Sql;
import dev.plumline.schema.SourceShape;
import dev.plumline.schema.SourceTable;
import dev.plumline.schema.types.DeclaredType;
import dev.plumline.schema.types.TypeTable;
import dev.plumline.upstream.UpstreamTable.Selected;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.JDBCType;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The catalog of SQL Server, Oracle or any other database, as its driver tells it. */
record JdbcCatalog(TypeTable types) implements UpstreamCatalog {
  private static final String[] KINDS = {"TABLE", "BASE TABLE"};

  /** The schemas of the server's own tables. */
  private static final Map<TypeTable, Set<String>> SYSTEM_SCHEMAS =
      Map.of(
          TypeTable.SQL_SERVER,
          Set.of("sys", "cdc", "INFORMATION_SCHEMA"),
          TypeTable.ORACLE,
          Set.of(
              "APPQOSSYS AUDSYS CTXSYS DBSFWUSER DBSNMP DVSYS GSMADMIN_INTERNAL LBACSYS MDSYS OJVMSYS OLAPSYS ORDDATA ORDSYS OUTLN SYS SYSTEM WMSYS XDB"
                  .split(" ", -1)),
          TypeTable.STANDARD,
          Set.of("INFORMATION_SCHEMA"));

  @Override
  public List<SourceTable> tables(Connection connection) throws SQLException {
    return matching(connection, "%");
  }

  /** A driver matches no other case, so it is asked for the usual ones. */
  @Override
  public List<SourceTable> named(Connection connection, String name) throws SQLException {
    Set<SourceTable> found = new LinkedHashSet<>();
    for (String spelling :
        new LinkedHashSet<>(
            List.of(name, name.toUpperCase(Locale.ROOT), name.toLowerCase(Locale.ROOT)))) {
      found.addAll(matching(connection, pattern(connection.getMetaData(), spelling)));
    }
    return List.copyOf(found);
  }

  private List<SourceTable> matching(Connection connection, String pattern) throws SQLException {
    Set<String> system = SYSTEM_SCHEMAS.getOrDefault(types, Set.of());
    return rows(
            connection.getMetaData().getTables(connection.getCatalog(), null, pattern, KINDS),
            row -> new SourceTable("", row.getString(1), row.getString(2), row.getString(3)))
        .stream()
        .filter(table -> table.schema() == null || !system.contains(table.schema()))
        .toList();
  }

  @Override
  public @Nullable UpstreamTable describe(Connection connection, SourceTable table)
      throws SQLException {
    DatabaseMetaData catalog = connection.getMetaData();
    String schema = table.schema();
    String name = requireNonNull(table.table());
    String schemas = schema == null ? null : pattern(catalog, schema);
    List<Selected> columns =
        rows(
            catalog.getColumns(table.database(), schemas, pattern(catalog, name), "%"),
            this::column);
    List<String> key =
        rows(
                catalog.getPrimaryKeys(table.database(), schema, name),
                row -> Map.entry(row.getString("COLUMN_NAME"), row.getInt("KEY_SEQ")))
            .stream()
            .sorted(Map.Entry.comparingByValue())
            .map(Map.Entry::getKey)
            .toList();
    String from = schema == null ? Sql.identifier(name) : Sql.qualified(schema, name);
    return columns.isEmpty() ? null : UpstreamTable.of(table, columns, key, from);
  }

  /** A type that a user has named, such as SQL Server's alias, is known by its kind in JDBC. */
  private Selected column(ResultSet row) throws SQLException {
    String name = row.getString("COLUMN_NAME");
    int kind = row.getInt("DATA_TYPE");
    String typeName = row.getString("TYPE_NAME");
    int size = row.getInt("COLUMN_SIZE");
    int digits = row.getInt("DECIMAL_DIGITS");
    int scale = row.wasNull() ? DeclaredType.NONE : digits;
    String own = types.typeOf(DeclaredType.ofJdbc(typeName, size, scale));
    String type =
        own != null
            ? own
            : Arrays.stream(JDBCType.values())
                .filter(known -> known.getVendorTypeNumber() == kind)
                .findFirst()
                .map(known -> known == JDBCType.BIT ? JDBCType.BOOLEAN : known)
                .map(known -> DeclaredType.ofJdbc(known.name().replace('_', ' '), size, scale))
                .map(TypeTable.STANDARD::typeOf)
                .orElse(null);
    boolean nullable = row.getInt("NULLABLE") == DatabaseMetaData.columnNullable;
    return new Selected(new SourceShape.Field(name, type, nullable), Sql.identifier(name));
  }

  private static String pattern(DatabaseMetaData catalog, String name) throws SQLException {
    String escape = catalog.getSearchStringEscape();
    return name.replace(escape, escape + escape)
        .replace("%", escape + "%")
        .replace("_", escape + "_");
  }
}
