package dev.plumline.schema;

import dev.plumline.config.TableSpec;

/**
 * The table to which an entry of the job file sends a source table's records.
 *
 * @param exists whether the target has it. If not, this is the name that it would get
 */
public record Destination(TableSpec entry, SourceTable source, TableName table, boolean exists) {
  /** Whether it is there, or may be made. */
  public boolean reachable() {
    return exists || entry.creates();
  }

  /** Whether the table is called after the record's own table. */
  public boolean isByName() {
    return source.table() != null
        && (table.name().equalsIgnoreCase(source.table())
            || NameTemplate.of(entry.name()).table().contains("{table}"));
  }
}
