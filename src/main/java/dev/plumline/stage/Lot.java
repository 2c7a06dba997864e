package dev.plumline.stage;

/**
 * Rows that a commit has set aside together, by their {@code _lot}.
 *
 * @param value what puts a row in it
 * @param condition what picks its rows, to follow other conditions
 */
public record Lot(String value, String condition) {
  /** All rows, of which none has been set aside yet. */
  public static final Lot ALL = new Lot("NULL", "");

  /** The rows that have not been set aside. */
  public static final Lot REST = new Lot("NULL", " AND _lot IS NULL");

  public static Lot numbered(int number) {
    return new Lot(Integer.toString(number), " AND _lot = " + number);
  }

  public boolean isNumbered() {
    return !equals(ALL) && !equals(REST);
  }
}
