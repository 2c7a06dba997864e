package dev.plumline.schema;

import dev.plumline.config.TableSpec;
import java.io.Serializable;
import java.util.List;
import java.util.Map;

/**
 * One table and what the job does with it.
 *
 * @param spec its entry in the job file, which {@code schema.*} shares among tables
 * @param columns the columns that records fill, in the order of the {@code columns} setting, else
 *     the table's. A cell's number is its place here. Generated and {@code set} columns are not
 *     among them
 * @param key places in {@code columns}; empty unless the table is merged
 * @param fields the {@code fields} setting, by the columns' exact names
 * @param computed the {@code set} setting, by the columns' exact names
 * @param takesAll whether every record goes here, as it does to a job's only table when that has no
 *     {@code from}
 */
public record TablePlan(
    TableSpec spec,
    Table table,
    List<Column> columns,
    List<Integer> key,
    Map<String, String> fields,
    Map<String, String> computed,
    boolean takesAll)
    implements Serializable {

  public String id() {
    return table.id();
  }

  public boolean merges() {
    return spec.mode() == TableSpec.Mode.MERGE;
  }

  /** Whether rows reach the table itself, and not only files. */
  public boolean loads() {
    return spec.mode() != TableSpec.Mode.EXPORT;
  }

  /** Whether a record that is read twice shows twice, as an appended or an exported row. */
  public boolean accumulates() {
    return !merges() || spec.export() != null;
  }

  public List<String> keyNames() {
    return key.stream().map(place -> columns.get(place).name()).toList();
  }

  /**
   * The place in {@link #columns} of the column that a name matches exactly, else ignoring case and
   * surrounding spaces; or -1.
   */
  public int place(String name) {
    return Names.find(columns, name);
  }
}
