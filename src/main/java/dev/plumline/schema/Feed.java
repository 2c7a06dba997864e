package dev.plumline.schema;

import dev.plumline.config.TableSpec;
import java.io.Serializable;
import java.util.Map;

/**
 * An entry of the job file as it applies to one target: which records it takes, and its rules for
 * their fields, order, nulls and deletes.
 *
 * @param spec the entry, which {@code schema.*} shares among feeds
 * @param fields the {@code fields} setting, by the columns' exact names
 * @param takesAll whether every record goes here, as it does to a job's only table when that has no
 *     {@code from}
 */
public record Feed(TableSpec spec, Target target, Map<String, String> fields, boolean takesAll)
    implements Serializable {

  /** What its keys and counts are stored under: its target's id. */
  public String id() {
    return target.id();
  }

  /** Whether a record that is read twice shows twice, as an appended or an exported row. */
  public boolean accumulates() {
    return !target.merges() || spec.export() != null;
  }
}
