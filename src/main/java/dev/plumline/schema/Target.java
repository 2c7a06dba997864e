package dev.plumline.schema;

import dev.plumline.config.TableSpec.Mode;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A table as one entry writes it: all that staging and the merge need to know.
 *
 * @param columns the columns that records fill, in the order of the {@code columns} setting, else
 *     the table's. A cell's number is its place here. Generated and {@code set} columns are not
 *     among them. The hidden columns of its rules come last
 * @param key places in {@code columns}; empty unless the table is merged
 * @param computed the {@code set} setting, by the columns' exact names
 * @param deleteFields the fields that say, in a reject's record, that the row was to be deleted
 * @param maintained whether the job is to vacuum and analyse it
 */
public record Target(
    Table table,
    Mode mode,
    List<Column> columns,
    List<Integer> key,
    Map<String, String> computed,
    Map<String, String> deleteFields,
    boolean maintained,
    RowRules rules)
    implements Serializable {

  public String id() {
    return table.id();
  }

  /** Tells it from the other entries of its table. The first one has the table's id. */
  public String name() {
    return id() + rules.share().suffix();
  }

  /** Those of its columns that the table has. */
  public List<Column> tableColumns() {
    return columns.stream().filter(column -> !column.hidden()).toList();
  }

  public boolean merges() {
    return mode == Mode.MERGE;
  }

  public boolean keyless() {
    return mode == Mode.KEYLESS;
  }

  /** Whether a record can remove a row. */
  public boolean removes() {
    return merges() || keyless();
  }

  /** Whether rows reach the table itself, and not only files. */
  public boolean loads() {
    return mode != Mode.EXPORT;
  }

  public List<Column> keyColumns() {
    return key.stream().map(columns::get).toList();
  }

  public List<String> keyNames() {
    return key.stream().map(place -> columns.get(place).name()).toList();
  }

  /** Whether the database sees to it that no key is there twice. */
  public boolean uniqueKey() {
    return table.indexes().stream()
        .anyMatch(index -> index.unique() && keyNames().containsAll(index.columns()));
  }

  /**
   * The same under the key that rows were staged by, if it still has those columns. A mode that the
   * job file has changed since is taken as it is.
   */
  public Optional<Target> by(List<String> stagedKey) {
    if (stagedKey.isEmpty() || !merges()) {
      return Optional.of(this);
    }
    List<String> names = columns.stream().map(Column::name).toList();
    List<Integer> places = stagedKey.stream().map(names::indexOf).toList();
    return places.contains(-1)
        ? Optional.empty()
        : Optional.of(
            new Target(table, mode, columns, places, computed, deleteFields, maintained, rules));
  }

  /**
   * The place in {@link #columns} of the column that a name matches exactly, else ignoring case and
   * surrounding spaces; or -1.
   */
  public int place(String name) {
    return Names.find(columns, name);
  }
}
