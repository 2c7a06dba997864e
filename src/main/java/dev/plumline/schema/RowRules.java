package dev.plumline.schema;

import dev.plumline.config.TableSpec.OnDelete;
import dev.plumline.config.TableSpec.Share;
import dev.plumline.config.TableSpec.StoredRows;
import dev.plumline.value.ColumnType;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * How an entry treats the rows that its table holds.
 *
 * <p>The merge then needs facts about a key's records that no column of the table has. They are
 * cells of hidden columns, so that they are folded, staged and parked as any other value is.
 *
 * @param fillsNulls whether a row that is older than the stored one may fill its NULLs
 * @param version the columns that are a stored row's version; empty unless that is compared
 * @param byPosition whether the version is a log position
 * @param mark null unless deletes are marked, and the table has the column
 */
public record RowRules(
    Share share,
    StoredRows storedRows,
    OnDelete onDelete,
    boolean fillsNulls,
    List<Column> version,
    boolean byPosition,
    @Nullable Column mark)
    implements Serializable {

  /** Rows are overwritten and removed. */
  public static final RowRules PLAIN =
      new RowRules(
          Share.ALONE, StoredRows.OVERWRITE, OnDelete.REMOVE, false, List.of(), false, null);

  /** In a mark, it stands for the time of the commit. */
  public static final String COMMIT_TIME = "-infinity";

  private static final String UPSERT = "$upsert";
  private static final String VERSION = "$deleted ";
  private static final String SNAPSHOT = "$snapshot";
  private static final ColumnType BOOLEAN =
      new ColumnType("bool", true, "boolean", "boolean", -1, null, List.of());

  /** Where a delete is an update, every other record gives this, and so may make a row. */
  public Optional<Column> upsert() {
    return onDelete.soft() ? Optional.of(upsert(mark)) : Optional.empty();
  }

  /**
   * It names the mark column, so that staged rows tell their own rules after those have changed.
   */
  public static Column upsert(@Nullable Column mark) {
    return hidden(mark == null ? UPSERT : UPSERT + " " + mark.name(), BOOLEAN);
  }

  public static boolean isUpsert(String name) {
    return name.equals(UPSERT) || name.startsWith(UPSERT + " ");
  }

  /** The version of the latest delete, which gives no {@code order-by} column a value. */
  public List<Column> deleteVersion() {
    return version.stream().map(each -> hidden(VERSION + each.name(), each.type())).toList();
  }

  /** The position of the key's latest snapshot row. Later changes may have lower ones. */
  public Optional<Column> snapshot() {
    return version.stream().filter(each -> byPosition).map(RowRules::snapshot).findFirst();
  }

  private static Column snapshot(Column position) {
    return hidden(SNAPSHOT, position.type());
  }

  /** They follow the entry's own columns. */
  List<Column> hidden() {
    List<Column> all = new ArrayList<>(deleteVersion());
    snapshot().ifPresent(all::add);
    upsert().ifPresent(all::add);
    return all;
  }

  /** Whether a name that was stored under any rules is that of a hidden column. */
  public static boolean isHidden(String name) {
    return isUpsert(name) || name.equals(SNAPSHOT) || name.startsWith(VERSION);
  }

  public boolean keeps() {
    return storedRows == StoredRows.KEEP;
  }

  private static Column hidden(String name, ColumnType type) {
    return new Column(name, type, null, Column.Filling.HIDDEN);
  }
}
