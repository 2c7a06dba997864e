package dev.plumline.schema;

import dev.plumline.db.Server;
import dev.plumline.db.Session;
import dev.plumline.schema.Table.Distribution;
import dev.plumline.schema.Table.Storage;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/** Reads tables from the target's catalog, in SQL that PostgreSQL 9.4 takes. */
public final class Catalog {
  private static final String CLASSES = "pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace";

  private final Session session;
  private final Server server;
  private final TypeCatalog types;

  public Catalog(Session session, Server server) {
    this.session = session;
    this.server = server;
    types = new TypeCatalog(session);
  }

  /** The table of an SQL name, found through the search path. */
  public Optional<Table> table(String sqlName) throws SQLException {
    Optional<Long> oid = oid(sqlName);
    return oid.isEmpty() ? Optional.empty() : describe(oid.get());
  }

  /** The same by its exact name. One that is not found does not spoil a transaction. */
  public Optional<Table> table(TableName name) throws SQLException {
    return describe("n.nspname = ?::name AND c.relname = ?::name", name.schema(), name.name());
  }

  Optional<Long> oid(TableName name) throws SQLException {
    return session.first(
        "SELECT c.oid FROM " + CLASSES + " WHERE n.nspname = ?::name AND c.relname = ?::name",
        row -> row.getLong(1),
        name.schema(),
        name.name());
  }

  /** The exact name of an SQL name's table. */
  Optional<TableName> name(String sqlName) throws SQLException {
    Optional<Long> oid = oid(sqlName);
    return oid.isEmpty() ? Optional.empty() : names("c.oid = ?::oid", oid.get()).stream().findAny();
  }

  private Optional<Long> oid(String sqlName) throws SQLException {
    try {
      return Optional.of(session.number("SELECT ?::regclass::oid", sqlName));
    } catch (SQLException e) {
      if (Set.of("42P01", "3F000", "42602", "42601", "0A000").contains(e.getSQLState())) {
        return Optional.empty();
      }
      throw e;
    }
  }

  /** The tables whose names are these, in any case. */
  List<TableName> namesLike(List<TableName> wanted) throws SQLException {
    String[] names = wanted.stream().map(TableName::name).toArray(String[]::new);
    return names("lower(c.relname) = ANY (ARRAY(SELECT lower(unnest(?::text[]))))", names).stream()
        .filter(found -> wanted.stream().anyMatch(found::equalsIgnoreCase))
        .toList();
  }

  private List<TableName> names(String condition, Object parameter) throws SQLException {
    return session.list(
        "SELECT n.nspname, c.relname FROM %s WHERE %s AND c.relkind IN ('r', 'p', 'v', 'f') ORDER BY 1, 2"
            .formatted(CLASSES, condition),
        row -> new TableName(row.getString(1), row.getString(2)),
        new Object[] {parameter});
  }

  /** A text that changes when a table comes, goes or is renamed, outside one schema. */
  public String tableNames(String except) throws SQLException {
    return session.one(
        """
        SELECT count(*) || ' ' || sum(hashtext(n.nspname || '.' || c.relname)) FROM %s
        WHERE c.relkind IN ('r', 'p', 'v', 'f') AND c.relpersistence <> 't' AND n.nspname <> ?"""
            .formatted(CLASSES),
        row -> row.getString(1),
        except);
  }

  /** Those of the tables that have changed or gone since they were read. */
  public List<Table> changed(List<Table> tables) throws SQLException {
    List<Table> real = tables.stream().filter(table -> table.storage() != Storage.QUERY).toList();
    List<String> now =
        real.isEmpty()
            ? List.of()
            : session.list(
                """
            SELECT coalesce((SELECT %s FROM %s WHERE n.nspname = w.schemas[i] AND c.relname = w.names[i]), '')
            FROM (SELECT ?::name[] AS schemas, ?::name[] AS names) w, generate_series(1, ?) i ORDER BY i"""
                    .formatted(fingerprint(), CLASSES),
                row -> row.getString(1),
                real.stream().map(Table::schema).toArray(String[]::new),
                real.stream().map(Table::name).toArray(String[]::new),
                real.size());
    return IntStream.range(0, real.size())
        .filter(i -> !real.get(i).fingerprint().equals(now.get(i)))
        .mapToObj(real::get)
        .toList();
  }

  /** Of the table {@code c}. A catalog row's {@code xmin} changes whenever the row does. */
  private String fingerprint() {
    return """
        md5(c.oid || ' ' || c.relowner
            || ARRAY(SELECT xmin::text FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 ORDER BY attnum)::text
            || ARRAY(SELECT oid FROM pg_attrdef WHERE adrelid = c.oid ORDER BY 1)::text
            || ARRAY(SELECT xmin::text FROM pg_index WHERE indrelid = c.oid ORDER BY indexrelid)::text
            || ARRAY(SELECT oid FROM pg_constraint WHERE conrelid = c.oid ORDER BY 1)::text%s)"""
        .formatted(
            server.greenplum()
                ? " || ARRAY(SELECT xmin::text FROM gp_distribution_policy WHERE localoid = c.oid)::text"
                : "");
  }

  /** The tables of a schema in name order, without the partitions of any. */
  public List<Table> tablesOf(String schema) throws SQLException {
    return wholeTables("n.nspname = ?", schema);
  }

  /** Whether it is among the {@link #tablesOf} its schema. */
  boolean isWholeTable(TableName name) throws SQLException {
    return !wholeTables("n.nspname = ?::name AND c.relname = ?::name", name.schema(), name.name())
        .isEmpty();
  }

  private List<Table> wholeTables(String condition, Object... parameters) throws SQLException {
    String partition =
        server.greenplum() && server.version() < 100000
            ? "EXISTS (SELECT 1 FROM pg_partition_rule WHERE parchildrelid = c.oid)"
            : "coalesce(row_to_json(c)->>'relispartition', 'false')::boolean";
    List<Table> tables = new ArrayList<>();
    for (long oid :
        session.list(
            """
        SELECT c.oid FROM %s WHERE %s AND c.relkind IN ('r', 'p') AND NOT %s ORDER BY c.relname"""
                .formatted(CLASSES, condition, partition),
            row -> row.getLong(1),
            parameters)) {
      describe(oid).filter(table -> table.storage() != Storage.FOREIGN).ifPresent(tables::add);
    }
    return tables;
  }

  private Optional<Table> describe(long oid) throws SQLException {
    return describe("c.oid = ?::oid", oid);
  }

  private Optional<Table> describe(String condition, Object... parameters) throws SQLException {
    return session.first(
        """
        SELECT n.nspname, c.relname, c.relkind, coalesce(row_to_json(c)->>'relstorage', am.amname, 'heap'),
               pg_has_role(c.relowner, 'USAGE'), %s, c.oid, c.relhassubclass OR c.relkind = 'p',
               EXISTS (SELECT 1 FROM pg_constraint WHERE conrelid = c.oid AND contype = 'f')
        FROM %s LEFT JOIN pg_am am ON am.oid = c.relam
        WHERE %s AND c.relkind IN ('r', 'p', 'v', 'f')"""
            .formatted(fingerprint(), CLASSES, condition),
        row -> {
          long oid = row.getLong(7);
          return new Table(
              row.getString(1),
              row.getString(2),
              storage(row.getString(3), row.getString(4)),
              columns(oid),
              indexes(oid),
              row.getBoolean(9) ? parents(oid) : List.of(),
              row.getBoolean(5),
              distribution(oid),
              row.getBoolean(8) ? partitionColumns(oid) : List.of(),
              row.getString(6));
        },
        parameters);
  }

  private static Storage storage(String kind, String method) {
    return switch (kind.equals("v") || kind.equals("f") ? kind : method) {
      case "v" -> Storage.VIEW;
      case "f", "x" -> Storage.FOREIGN;
      case "a", "ao_row" -> Storage.APPEND_OPTIMIZED_ROW;
      case "c", "ao_column" -> Storage.APPEND_OPTIMIZED_COLUMN;
      default -> Storage.HEAP;
    };
  }

  private List<Column> columns(long oid) throws SQLException {
    return session.list(
        """
        SELECT a.attname, a.atttypid, a.atttypmod, pg_get_expr(d.adbin, d.adrelid),
               coalesce(row_to_json(a)->>'attidentity', ''), coalesce(row_to_json(a)->>'attgenerated', '') <> ''
        FROM pg_attribute a LEFT JOIN pg_attrdef d ON d.adrelid = a.attrelid AND d.adnum = a.attnum
        WHERE a.attrelid = ?::oid AND a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attnum""",
        row -> {
          TypeCatalog.Resolved type = types.resolve(row.getLong(2), row.getInt(3));
          Column.Filling filling =
              switch (row.getString(5)) {
                case "a" -> Column.Filling.IDENTITY_ALWAYS;
                case "d" -> Column.Filling.IDENTITY_BY_DEFAULT;
                default -> row.getBoolean(6) ? Column.Filling.GENERATED : Column.Filling.PLAIN;
              };
          String defaultSql = row.getString(4) != null ? row.getString(4) : type.defaultSql();
          return new Column(row.getString(1), type.type(), defaultSql, filling);
        },
        oid);
  }

  private List<Table.Index> indexes(long oid) throws SQLException {
    return session.list(
        """
        SELECT ARRAY(SELECT a.attname::text
                     FROM generate_series(0, coalesce((row_to_json(i)->>'indnkeyatts')::int, i.indnatts) - 1) k, pg_attribute a
                     WHERE a.attrelid = i.indrelid AND a.attnum = i.indkey[k] ORDER BY k),
               i.indisunique, i.indisprimary
        FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid JOIN pg_am am ON am.oid = c.relam
        WHERE i.indrelid = ?::oid AND i.indisvalid AND i.indpred IS NULL AND i.indexprs IS NULL AND am.amname = 'btree'""",
        row -> new Table.Index(Session.strings(row, 1), row.getBoolean(2), row.getBoolean(3)),
        oid);
  }

  private List<String> parents(long oid) throws SQLException {
    return session.list(
        """
        SELECT DISTINCT n.nspname, c.relname
        FROM pg_constraint k JOIN pg_class c ON c.oid = k.confrelid JOIN pg_namespace n ON n.oid = c.relnamespace
        WHERE k.conrelid = ?::oid AND k.contype = 'f'""",
        row -> new TableName(row.getString(1), row.getString(2)).id(),
        oid);
  }

  private Distribution distribution(long oid) throws SQLException {
    if (!server.greenplum()) {
      return Distribution.NONE;
    }
    return session
        .first(
            """
        SELECT p.policytype = 'r',
               ARRAY(SELECT a.attname::text FROM generate_subscripts(p.distkey::int2[], 1) k, pg_attribute a
                     WHERE a.attrelid = p.localoid AND a.attnum = p.distkey[k] ORDER BY k),
               ARRAY(SELECT quote_ident(n.nspname) || '.' || quote_ident(o.opcname)
                     FROM generate_subscripts(p.distkey::int2[], 1) k, pg_opclass o, pg_namespace n
                     WHERE o.oid = p.distclass[k] AND n.oid = o.opcnamespace ORDER BY k)
        FROM gp_distribution_policy p WHERE p.localoid = ?::oid""",
            row -> {
              List<String> columns = Session.strings(row, 2);
              Distribution.Kind spread =
                  columns.isEmpty() ? Distribution.Kind.RANDOM : Distribution.Kind.HASH;
              Distribution.Kind kind = row.getBoolean(1) ? Distribution.Kind.REPLICATED : spread;
              return new Distribution(kind, columns, Session.strings(row, 3));
            },
            oid)
        .orElse(Distribution.NONE);
  }

  /** The columns that choose a partition, at any level. */
  private List<String> partitionColumns(long oid) throws SQLException {
    if (server.version() >= 100000) {
      return session.list(
          """
          WITH RECURSIVE tree (oid) AS (
            SELECT ?::oid UNION ALL SELECT inhrelid FROM pg_inherits, tree WHERE inhparent = tree.oid)
          SELECT DISTINCT a.attname FROM tree JOIN pg_partitioned_table p ON p.partrelid = tree.oid
          JOIN pg_attribute a ON a.attrelid = p.partrelid AND a.attnum = ANY (p.partattrs::int2[])""",
          row -> row.getString(1),
          oid);
    }
    return !server.greenplum()
        ? List.of()
        : session.list(
            """
        SELECT DISTINCT a.attname FROM pg_partition p
        JOIN pg_attribute a ON a.attrelid = p.parrelid AND a.attnum = ANY (p.paratts::int2[])
        WHERE p.parrelid = ?::oid""",
            row -> row.getString(1),
            oid);
  }
}
