package dev.plumline.merge.sql;

/** One thing that a merge does to a table, and the staged rows that it takes. */
public enum Step {
  DELETE("_delete"),
  /** Deletes only the rows that are made anew. A parent's others wait for its children. */
  DELETE_REPLACED("_delete AND _live"),
  /** Deletes those others. */
  DELETE_LAST("_delete AND NOT _live"),
  /** Updates the rows that are there, and inserts the rest. */
  WRITE("_live"),
  /** Gives a row that others refer to what a delete and an insert would. */
  REPLACE("_live");

  private final String condition;

  Step(String condition) {
    this.condition = condition;
  }

  /** It holds only in the staging of a merged table. */
  public String condition() {
    return condition;
  }

  public boolean deletes() {
    return this != WRITE && this != REPLACE;
  }
}
