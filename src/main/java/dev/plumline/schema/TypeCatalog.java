package dev.plumline.schema;

import dev.plumline.db.Session;
import dev.plumline.value.ColumnType;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads types from the target's catalog, each once. */
public final class TypeCatalog {
  private final Session session;
  private final Map<List<Long>, Resolved> types = new HashMap<>();

  /** A type with its domains looked through, and the default that the outermost of them gives. */
  record Resolved(ColumnType type, @Nullable String defaultSql) {}

  public TypeCatalog(Session session) {
    this.session = session;
  }

  /** The type of an SQL type name. Its length or precision is the modifier's, and -1 is none. */
  public ColumnType type(String sqlName, int modifier) throws SQLException {
    // A name that is not found must not spoil the caller's transaction.
    long oid = session.rehearse(inside -> inside.number("SELECT ?::regtype::oid", sqlName));
    return resolve(oid, modifier).type();
  }

  Resolved resolve(long oid, int modifier) throws SQLException {
    List<Long> key = List.of(oid, (long) modifier);
    Resolved resolved = types.get(key);
    if (resolved == null) {
      resolved =
          session.one(
              """
          SELECT t.typname, n.nspname = 'pg_catalog', format_type(t.oid, -1), format_type(t.oid, ?),
                 t.typbasetype, t.typtypmod, pg_get_expr(t.typdefaultbin, 0),
                 CASE WHEN t.typinput = 'array_in'::regproc THEN t.typelem ELSE 0::oid END,
                 ARRAY(SELECT enumlabel::text FROM pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder)
          FROM pg_type t JOIN pg_namespace n ON n.oid = t.typnamespace WHERE t.oid = ?::oid""",
              row -> readType(row, modifier),
              modifier,
              oid);
      types.put(key, resolved);
    }
    return resolved;
  }

  private Resolved readType(ResultSet row, int modifier) throws SQLException {
    if (row.getLong(5) != 0) {
      return new Resolved(resolve(row.getLong(5), row.getInt(6)).type(), row.getString(7));
    }
    ColumnType element = row.getLong(8) == 0 ? null : resolve(row.getLong(8), modifier).type();
    String sql =
        element == null || element.element() != null ? row.getString(3) : element.sql() + "[]";
    List<String> labels = Session.strings(row, 9);
    ColumnType type =
        new ColumnType(
            row.getString(1), row.getBoolean(2), sql, row.getString(4), modifier, element, labels);
    return new Resolved(type, null);
  }
}
