package dev.plumline.schema;

import dev.plumline.db.Sql;
import dev.plumline.value.ColumnType;
import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * A column of a table or a query.
 *
 * @param defaultSql the expression that a new row gets, the column's own or its domain's
 */
public record Column(String name, ColumnType type, @Nullable String defaultSql, Filling filling)
    implements Serializable {
  /** Whether the database fills the column by itself. */
  public enum Filling {
    PLAIN,
    IDENTITY_BY_DEFAULT,
    IDENTITY_ALWAYS,
    GENERATED,
    /** It is not in the table: see {@link RowRules}. */
    HIDDEN
  }

  public boolean identity() {
    return filling == Filling.IDENTITY_BY_DEFAULT || filling == Filling.IDENTITY_ALWAYS;
  }

  public boolean generated() {
    return filling == Filling.GENERATED;
  }

  public boolean hidden() {
    return filling == Filling.HIDDEN;
  }

  public String sql() {
    return Sql.identifier(name);
  }
}
