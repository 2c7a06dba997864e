package dev.plumline.schema.types;

import static dev.plumline.schema.types.TargetTypes.bit;
import static dev.plumline.schema.types.TargetTypes.character;
import static dev.plumline.schema.types.TargetTypes.numeric;
import static dev.plumline.schema.types.TargetTypes.time;
import static dev.plumline.schema.types.TargetTypes.timestamp;
import static dev.plumline.schema.types.TargetTypes.varbit;
import static dev.plumline.schema.types.TargetTypes.varchar;

import org.jspecify.annotations.Nullable;

/**
 * The types of one family of databases, and what each becomes. A catalog and a message that name
 * the same type get the same answer, which holds every value of it in every format's encoding.
 */
public enum TypeTable {
  POSTGRESQL,
  MYSQL,
  SQL_SERVER,
  ORACLE,
  /** The names of the SQL standard, for any other database. */
  STANDARD;

  /** By the word for a database in a JDBC URL, which is also that in Debezium's messages. */
  public static TypeTable of(String database) {
    return switch (database) {
      case "postgresql" -> POSTGRESQL;
      case "mysql", "mariadb" -> MYSQL;
      case "sqlserver" -> SQL_SERVER;
      case "oracle" -> ORACLE;
      default -> STANDARD;
    };
  }

  /** The target's type, as {@code format_type} writes it. Null if the table does not have it. */
  public @Nullable String typeOf(DeclaredType type) {
    return switch (this) {
      case POSTGRESQL -> postgresql(type);
      case MYSQL -> mysql(type);
      case SQL_SERVER -> sqlServer(type);
      case ORACLE -> oracle(type);
      case STANDARD -> standard(type);
    };
  }

  private static @Nullable String postgresql(DeclaredType type) {
    String name = type.name();
    if (name.startsWith("_") && !name.startsWith("__")) {
      String element = postgresql(new DeclaredType(name.substring(1), type.length(), type.scale()));
      return element == null || element.endsWith("[]") ? element : element + "[]";
    }
    return switch (name) {
      case "int2", "smallserial" -> "smallint";
      case "int4", "serial" -> "integer";
      case "int8", "bigserial", "oid" -> "bigint";
      case "float4" -> "real";
      case "float8" -> "double precision";
      case "bool" -> "boolean";
      case "bpchar" -> character(type.length());
      case "timetz" -> time(type.length(), true);
      case "timestamptz" -> timestamp(type.length(), true);
      case "bit" -> bit(type.length());
      case "varbit", "bit varying" -> varbit(type.length());
      case "money", "bytea", "json", "jsonb", "inet", "cidr", "macaddr", "point" -> name;
      case "int4range", "int8range", "numrange", "daterange", "tsrange", "tstzrange" -> name;
      case "tsvector" -> name;
      case "char", "\"char\"", "name", "citext", "ltree", "macaddr8" -> "text";
      case "hstore" -> "jsonb";
      case "geometry", "geography" -> "bytea";
      case "vector", "halfvec" -> "real[]";
      default -> standard(type);
    };
  }

  private static @Nullable String mysql(DeclaredType type) {
    boolean unsigned = type.has("unsigned") || type.has("zerofill");
    return switch (type.firstWord()) {
      case "bool", "boolean" -> "boolean";
      // A catalog shows a BOOLEAN as TINYINT(1), which holds -128 to 127.
      case "tinyint", "int1", "year" -> "smallint";
      case "smallint", "int2" -> unsigned ? "integer" : "smallint";
      case "mediumint", "int3" -> "integer";
      case "int", "integer", "int4" -> unsigned ? "bigint" : "integer";
      case "bigint", "int8" -> unsigned ? numeric(20, 0) : "bigint";
      case "serial" -> numeric(20, 0);
      case "decimal", "numeric", "dec", "fixed" -> numeric(type.length(), type.scale());
      case "float" -> type.length() > 24 && type.scale() <= 0 ? "double precision" : "real";
      case "double", "real" -> "double precision";
      case "bit" -> type.length() == 1 ? "boolean" : bit(type.length());
      // A CHAR is read without its padding.
      case "char", "varchar", "nchar", "nvarchar" -> varchar(type.length());
      case "tinytext", "text", "mediumtext", "longtext", "enum", "set" -> "text";
      case "binary", "varbinary", "tinyblob", "blob", "mediumblob", "longblob" -> "bytea";
      case "geometry", "point", "linestring", "polygon", "geometrycollection" -> "bytea";
      case "multipoint", "multilinestring", "multipolygon", "geomcollection" -> "bytea";
      case "date" -> "date";
      // A TIME runs from -838 to 838 hours.
      case "time" -> "interval";
      case "datetime" -> timestamp(type.length(), false);
      case "timestamp" -> timestamp(type.length(), true);
      case "json" -> "jsonb";
      case "uuid" -> "uuid";
      case "inet4", "inet6" -> "inet";
      default -> null;
    };
  }

  private static @Nullable String sqlServer(DeclaredType type) {
    return switch (type.firstWord()) {
      case "bit" -> "boolean";
      case "money" -> numeric(19, 4);
      case "smallmoney" -> numeric(10, 4);
      case "ntext", "sysname" -> "text";
      case "smalldatetime" -> timestamp(0, false);
      case "datetime" -> timestamp(3, false);
      case "datetime2" -> timestamp(type.length(), false);
      case "datetimeoffset" -> timestamp(type.length(), true);
      case "uniqueidentifier" -> "uuid";
      // Its TIMESTAMP is a row's version, and no time.
      case "image", "timestamp", "rowversion", "hierarchyid", "geometry", "geography" -> "bytea";
      default -> standard(type);
    };
  }

  private static @Nullable String oracle(DeclaredType type) {
    return switch (type.firstWord()) {
      case "number" -> oracleNumber(type.length(), type.scale());
      // A FLOAT is a decimal of up to 38 digits.
      case "float" -> "numeric";
      case "binary_float" -> "real";
      case "binary_double" -> "double precision";
      case "varchar2", "nvarchar2" -> varchar(type.length());
      case "long" -> type.has("raw") ? "bytea" : "text";
      case "rowid", "urowid", "xmltype" -> "text";
      case "raw" -> "bytea";
      case "date" -> timestamp(0, false);
      default -> standard(type);
    };
  }

  /** Oracle gives a NUMBER without a scale the scale -127. */
  private static String oracleNumber(int digits, int scale) {
    if (digits < 1 || scale > 0 || scale <= -127) {
      return numeric(digits, scale);
    }
    long width = (long) digits - scale;
    if (width > 18) {
      return numeric(digits, scale);
    }
    return width < 5 ? "smallint" : width < 10 ? "integer" : "bigint";
  }

  private static @Nullable String standard(DeclaredType type) {
    return switch (type.firstWord()) {
      case "tinyint", "smallint" -> "smallint";
      case "int", "integer" -> "integer";
      case "bigint", "real", "boolean", "date", "interval", "uuid" -> type.firstWord();
      case "numeric", "decimal" -> numeric(type.length(), type.scale());
      case "float", "double" -> "double precision";
      case "char", "nchar", "character" ->
          type.has("varying") ? varchar(type.length()) : character(type.length());
      case "varchar", "nvarchar" -> varchar(type.length());
      case "text", "clob", "nclob", "xml" -> "text";
      case "binary", "varbinary", "blob" -> "bytea";
      case "time" -> time(type.length(), type.has("with"));
      case "timestamp" -> timestamp(type.length(), type.has("with"));
      case "json" -> "jsonb";
      default -> null;
    };
  }
}
