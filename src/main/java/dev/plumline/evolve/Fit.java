package dev.plumline.evolve;

import dev.plumline.config.TableSpec;
import dev.plumline.schema.SourceShape;
import dev.plumline.schema.TableName;
import java.util.Map;

/**
 * A table of the target, and the shape that it is to hold.
 *
 * @param entry says what may be done, and which columns the fields become
 * @param shape its key is that of a new table, unless the entry names one. Unless it comes from
 *     values, the source has no other fields
 * @param pointed the values at the entry's JSON Pointers, as fields, by pointer
 * @param evidence by field or pointer, where that is not a description
 * @param origin what calls for the change, for the log: a record's origin, or a command
 */
public record Fit(
    TableSpec entry,
    TableName table,
    SourceShape shape,
    Map<String, SourceShape.Field> pointed,
    Map<String, Evidence> evidence,
    String origin) {

  /** Why a field has its type, and so which columns are widened to that. */
  public enum Evidence {
    /** The source declares it. */
    DESCRIPTION,
    /** It is good enough for a new column, and no reason to change one. */
    HINT,
    /** It is the kind of a JSON value. */
    VALUE,
    /** A value has come that the column cannot hold. */
    MISFIT
  }

  /** By a description alone. */
  public Fit(TableSpec entry, TableName table, SourceShape shape, String origin) {
    this(entry, table, shape, Map.of(), Map.of(), origin);
  }

  Evidence evidenceOf(String field) {
    return evidence.getOrDefault(field, Evidence.DESCRIPTION);
  }
}
